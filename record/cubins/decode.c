// Passes the pieces of a cubin on to those that all processes share.
#include "../decoder.h"

void gp_decode_cubin(struct gp_decoder *decoder, const struct gp_cubin_message *piece,
                     const struct gp_envelope *envelope) {
    gp_cubins_add_piece(decoder->journal->cubins, piece->id, piece->size, piece->offset,
                        envelope->text, envelope->text_size);
}
