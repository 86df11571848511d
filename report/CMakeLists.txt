add_library(report STATIC
  access/keys.c
  access/print.c
  access/totals.c
  access/warps.c
  diff/comparison.c
  diff/print.c
  diff/setup.c
  diff/side.c
  diff/significance.c
  events/columns.c
  events/merge.c
  events/script.c
  explain/account.c
  explain/as_data.c
  explain/as_text.c
  explain/blame.c
  explain/explanation.c
  explain/feed.c
  explain/items.c
  explain/observe.c
  explain/play.c
  explain/replay.c
  explain/rules.c
  explain/rules/copies.c
  explain/rules/host.c
  explain/rules/kernels.c
  explain/rules/waits.c
  explain/savings.c
  explain/setting.c
  explain/stalls.c
  explain/startup.c
  explain/stock.c
  explain/suspects.c
  explain/tracing.c
  explain/walk.c
  explain/words.c
  export/calls.c
  export/chrome.c
  export/csv.c
  export/describe.c
  export/destination.c
  export/duckdb.c
  export/export.c
  export/folded.c
  export/parquet.c
  export/perfetto.c
  export/pprof.c
  export/projection.c
  export/spool.c
  export/sqlite.c
  export/table.c
  export/timeline.c
  export/tracks.c
  group/bounds.c
  group/estimates.c
  group/groups.c
  group/histogram.c
  group/hold.c
  group/measures.c
  group/metrics.c
  group/occupancy.c
  group/report.c
  group/spec.c
  health.c
  host/doings.c
  host/doings_print.c
  host/events.c
  host/facts.c
  host/symbols.c
  host/totals.c
  import/builder.c
  import/chrome/arguments.c
  import/chrome/collectives.c
  import/chrome/document.c
  import/chrome/header.c
  import/chrome/launches.c
  import/chrome/own.c
  import/chrome/phases.c
  import/chrome/spans.c
  import/chrome/work.c
  import/codings.c
  import/decimal.c
  import/delivery.c
  import/draft.c
  import/import.c
  import/importers.c
  import/inputs.c
  import/mend.c
  import/merge.c
  import/nsys/cuda.c
  import/nsys/database.c
  import/nsys/descriptor.c
  import/nsys/nsys.c
  import/nsys/nvtx.c
  import/stream.c
  import/texts.c
  import/tokens.c
  job/account.c
  job/attendances.c
  job/clocks.c
  job/extremes.c
  job/fit.c
  job/meetings.c
  job/partial_read.c
  job/partial_write.c
  job/print.c
  job/ranks.c
  job/spread.c
  job/stragglers.c
  job/workload.c
  numa/chains.c
  numa/counter_tables.c
  numa/locality.c
  numa/machine.c
  numa/misplaced.c
  numa/placement_tables.c
  numa/print.c
  numa/samples.c
  numa/tally.c
  numa/traffic.c
  output/escape.c
  output/json.c
  output/output.c
  output/protobuf.c
  output/texts.c
  progress.c
  relay.c
  scan/cache.c
  scan/coverage.c
  scan/filter.c
  scan/join_calls.c
  scan/join_ranges.c
  scan/keys.c
  scan/labels.c
  scan/links.c
  scan/memos.c
  scan/names.c
  scan/origins.c
  scan/scan.c
  scan/selection.c
  scan/view.c
  screens/body.c
  screens/controls.c
  screens/frame.c
  screens/gpus.c
  screens/graph.c
  screens/header.c
  screens/history.c
  screens/moment.c
  screens/place.c
  screens/screens.c
  screens/sheet.c
  screens/terminal.c
  screens/viewer.c
  screens/watch.c
  stacks/advice.c
  stacks/allocations.c
  stacks/autograd.c
  stacks/backward.c
  stacks/external.c
  stacks/frames.c
  stacks/ledger.c
  stacks/profile.c
  stacks/sites.c
  stacks/tree.c
  steps/contrast.c
  steps/launches.c
  steps/list.c
  steps/marked.c
  steps/measures.c
  steps/outliers.c
  steps/pattern.c
  steps/repeated.c
  steps/statistics.c
  steps/steps.c
  summary/busy.c
  summary/evidence.c
  summary/findings.c
  summary/info.c
  summary/levels.c
  summary/overview.c
  summary/parts.c
  summary/sections.c
  summary/status.c
  summary/survey.c
  summary/windows.c
  table/layout.c
  table/page.c
  table/shorten.c
  table/table.c
  totals/figures.c
  totals/print.c
  totals/totals.c)
target_include_directories(report PRIVATE .)
target_link_libraries(report PUBLIC format PRIVATE Threads::Threads m)
target_link_libraries(report PRIVATE deps::sqlite3 deps::yajl deps::z ${CMAKE_DL_LIBS})
target_link_libraries(report PRIVATE deps::ncursesw)
# The loops over columns are written to be unrolled and vectorised, which -O2 leaves undone.
target_compile_options(report PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O3>)

# The description of a terminal, for machines that have none, is compiled into the binary.
find_program(tic_PROGRAM tic REQUIRED)
set(terminfo_source ${CMAKE_CURRENT_SOURCE_DIR}/screens/gpuperf.terminfo)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${terminfo_source})
execute_process(COMMAND ${tic_PROGRAM} -I -0 -q -Q1 ${terminfo_source}
  OUTPUT_VARIABLE terminfo COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCH "hex:[0-9A-F]+" terminfo "${terminfo}")
set_source_files_properties(screens/terminal.c PROPERTIES
  COMPILE_DEFINITIONS "NCURSES_WIDECHAR=1;GP_TERMINFO=\"${terminfo}\"")

# A replay adds times up, and a damaged trace can hold times that are centuries apart.
get_target_property(replaying report SOURCES)
list(FILTER replaying INCLUDE REGEX "^explain/")
set_source_files_properties(${replaying} PROPERTIES COMPILE_OPTIONS -fwrapv)
