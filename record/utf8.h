// Writes characters as UTF-8, whatever the locale. The collector and the recorder share it.
#ifndef GPUPERF_RECORD_UTF8_H
#define GPUPERF_RECORD_UTF8_H

#include <stdint.h>

// Each writes at most 4 bytes, and returns their end.
static inline char *put_utf8(char *out, uint32_t character) {
    static const unsigned char lead[] = {0x00, 0xC0, 0xE0, 0xF0};
    uint32_t c = character <= 0x10FFFF ? character : 0xFFFD;
    int more = (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);
    *out++ = (char)(lead[more] | c >> (6 * more));
    while (more-- > 0) {
        *out++ = (char)(0x80 | (c >> (6 * more) & 0x3F));
    }
    return out;
}

static inline char *put_python_character(char *out, uint32_t character) {
    if (character < 0xDC80 || character > 0xDCFF) {
        return put_utf8(out, character);
    }
    *out = (char)character; // So Python holds a byte of a path that is not UTF-8.
    return out + 1;
}

#endif
