hlo_library(debugger
  FOLDERS . origin precision
  PUBLIC hlo_executor hlo_dumper)
