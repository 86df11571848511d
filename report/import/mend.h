// Repairs the ways in which profilers are known to break JSON. A repair never changes the text's
// size, so places in later messages stay true.
#ifndef GPUPERF_IMPORT_MEND_H
#define GPUPERF_IMPORT_MEND_H

#include <stdbool.h>
#include <stddef.h>

// The longest word that a repair has to see whole.
#define GP_MEND_LOOKAHEAD sizeof "-Infinity"

// `text` begins just after the last good token. Returns false if the next one is past repair.
bool gp_mend_json(char *text, size_t size);

#endif
