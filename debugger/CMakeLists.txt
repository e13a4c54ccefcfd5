hlo_library(debugger
  FOLDERS . origin
  PUBLIC hlo_executor hlo_dumper)
