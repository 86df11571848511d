// Runs the stages of explain, one after another.
#include "explanation.h"

#include "suspects.h"

static void find_doings(struct gp_explanation *explanation) {
    for (size_t i = 0; i < explanation->account_count; i++) {
        struct gp_account *account = &explanation->accounts[i];
        account->doings = gp_find_doings(explanation->setting.everything, &account->delays);
        for (size_t each = 0; each < account->doings.count; each++) {
            GP_PUSH(explanation->doings, account->doings.items[each]);
        }
    }
}

struct gp_explanation *gp_explanation_of(const struct gp_selection *selection) {
    struct gp_explanation *explanation = gp_allocate(1, sizeof *explanation);
    gp_setting_open(&explanation->setting, selection);
    const struct gp_trace *trace = explanation->setting.trace;
    explanation->account_count = gp_trace_count(trace, GP_DEVICE) + 1;
    explanation->accounts = gp_allocate(explanation->account_count, sizeof *explanation->accounts);
    explanation->weights =
        gp_allocate(gp_trace_count(trace, GP_PROCESS), sizeof *explanation->weights);
    explanation->untraced_ns = GP_NULL;
    for (size_t i = 0; i < explanation->account_count; i++) {
        struct gp_account *account = &explanation->accounts[i];
        account->device = i + 1 < explanation->account_count ? (int64_t)i : GP_NULL;
        account->delays.is_wanted =
            gp_trace_count(trace, GP_SAMPLE) || gp_trace_count(trace, GP_SWITCH);
        account->gaps = &gp_selection_coverage(selection)->of_device[i];
    }
    gp_take_stock(explanation);
    for (size_t i = 0; i < explanation->account_count; i++) {
        explanation->steady_ns =
            GP_MAX(explanation->steady_ns, explanation->accounts[i].steady.span_ns);
    }
    find_doings(explanation);
    gp_weigh_suspects(explanation, gp_gather_suspects(explanation));
    explanation->misplacements = gp_misplacements_of(selection);
    explanation->job = gp_job_account_of(selection);
    return explanation;
}

void gp_explanation_free(struct gp_explanation *explanation) {
    for (size_t i = 0; i < explanation->account_count; i++) {
        gp_account_free(&explanation->accounts[i]);
    }
    for (size_t i = 0; i < explanation->tallies.count; i++) {
        free(explanation->tallies.items[i]);
    }
    for (size_t i = 0; i < explanation->findings.count; i++) {
        free(explanation->findings.items[i].places.items);
    }
    gp_misplacements_free(&explanation->misplacements);
    gp_job_account_free(&explanation->job);
    free(explanation->accounts);
    free(explanation->weights);
    free(explanation->doings.items);
    free(explanation->tallies.items);
    free(explanation->findings.items);
    gp_map_free(&explanation->tally_positions);
    gp_setting_close(&explanation->setting);
    free(explanation);
}
