// How results are to be printed.
#ifndef GPUPERF_LISTING_H
#define GPUPERF_LISTING_H

// In the order of --format's choices.
enum gp_format {
    GP_FORMAT_TABLE,
    GP_FORMAT_CSV,
    GP_FORMAT_JSON,
};

#endif
