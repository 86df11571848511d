// gzip, zstd and UTF-16, behind one interface.
#include "codings.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>
#include <zstd.h>

#define ZLIB_CONST
#include <zlib.h>

#include "gpuperf/memory.h"

#define GZIP_WINDOW_BITS (16 + MAX_WBITS)

bool gp_begins_with(struct gp_chars text, const char *prefix) {
    return text.size >= strlen(prefix) && memcmp(text.bytes, prefix, strlen(prefix)) == 0;
}

static void advance(struct gp_transfer *transfer, size_t taken, size_t given) {
    transfer->in += taken;
    transfer->in_size -= taken;
    transfer->out += given;
    transfer->out_size -= given;
}

static bool is_gzip(struct gp_chars head) {
    return gp_begins_with(head, "\x1f\x8b");
}

static void *create_gzip(struct gp_chars head) {
    (void)head;
    z_stream *inflater = gp_allocate(1, sizeof *inflater);
    if (inflateInit2(inflater, GZIP_WINDOW_BITS) != Z_OK) {
        free(inflater);
        return NULL;
    }
    return inflater;
}

static const char *decode_gzip(void *state, struct gp_transfer *transfer) {
    z_stream *inflater = state;
    // Another member may follow the first, or zeros that pad the file.
    while (!transfer->is_midway && transfer->in_size && !*transfer->in) {
        advance(transfer, 1, 0);
    }
    if (!transfer->is_midway && !transfer->in_size) {
        return NULL;
    }
    inflater->next_in = (const Bytef *)transfer->in;
    inflater->avail_in = transfer->in_size;
    inflater->next_out = (Bytef *)transfer->out;
    inflater->avail_out = transfer->out_size;
    int status = inflate(inflater, Z_NO_FLUSH);
    advance(transfer, transfer->in_size - inflater->avail_in,
            transfer->out_size - inflater->avail_out);
    transfer->is_midway = status != Z_STREAM_END;
    if (status == Z_STREAM_END) {
        inflateReset(inflater);
    } else if (status != Z_OK && status != Z_BUF_ERROR) {
        return inflater->msg ? inflater->msg : zError(status);
    }
    return NULL;
}

static void destroy_gzip(void *state) {
    inflateEnd(state);
    free(state);
}

// pzstd begins with a skippable frame.
static bool is_zstd(struct gp_chars head) {
    return gp_begins_with(head, "\x28\xb5\x2f\xfd") || gp_begins_with(head, "\x50\x2a\x4d\x18");
}

static void *create_zstd(struct gp_chars head) {
    (void)head;
    return ZSTD_createDStream();
}

static const char *decode_zstd(void *state, struct gp_transfer *transfer) {
    ZSTD_inBuffer in = {transfer->in, transfer->in_size, 0};
    ZSTD_outBuffer out = {transfer->out, transfer->out_size, 0};
    size_t wanted = ZSTD_decompressStream(state, &out, &in);
    if (ZSTD_isError(wanted)) {
        return ZSTD_getErrorName(wanted);
    }
    if (in.pos || out.pos) {
        transfer->is_midway = wanted != 0;
    }
    advance(transfer, in.pos, out.pos);
    return NULL;
}

static void destroy_zstd(void *state) {
    ZSTD_freeDStream(state);
}

// As Windows PowerShell saves text.
static bool is_utf16(struct gp_chars head) {
    return gp_begins_with(head, "\xff\xfe") || gp_begins_with(head, "\xfe\xff");
}

static void *create_utf16(struct gp_chars head) {
    iconv_t converter = iconv_open("UTF-8", head.bytes[0] == '\xff' ? "UTF-16LE" : "UTF-16BE");
    return converter == (iconv_t)-1 ? NULL : converter;
}

static const char *decode_utf16(void *state, struct gp_transfer *transfer) {
    size_t result = iconv(state, (char **)&transfer->in, &transfer->in_size, &transfer->out,
                          &transfer->out_size);
    return result == (size_t)-1 && errno == EILSEQ ? "half of a surrogate pair" : NULL;
}

static void destroy_utf16(void *state) {
    iconv_close(state);
}

const struct gp_coding *gp_find_coding(struct gp_chars head) {
    static const struct gp_coding codings[] = {
        {"gzip", is_gzip, create_gzip, decode_gzip, destroy_gzip},
        {"zstd", is_zstd, create_zstd, decode_zstd, destroy_zstd},
        {"UTF-16", is_utf16, create_utf16, decode_utf16, destroy_utf16},
    };
    for (size_t i = 0; i < GP_COUNT_OF(codings); i++) {
        if (codings[i].recognise(head)) {
            return &codings[i];
        }
    }
    return NULL;
}
