# What is installed besides the targets: samples, docs, and the files by which other builds find us.

include(CMakePackageConfigHelpers)

# The viewer lists the samples from ../share, so the build tree has them too.
file(GLOB samples CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     samples/*.hlo samples/*.npz samples/*.py samples/support/*.py
     samples/guilty_pass/*.npz samples/guilty_pass/*.py samples/guilty_pass/dump/*)
foreach(sample ${samples})
  configure_file(${sample} share/hloscope/${sample} COPYONLY)
  cmake_path(GET sample PARENT_PATH folder)
  install(FILES ${sample} DESTINATION ${CMAKE_INSTALL_DATADIR}/hloscope/${folder})
endforeach()

install(FILES README.md LICENSE TYPE DOC OPTIONAL)
install(DIRECTORY docs TYPE DOC)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/hloscope)
install(EXPORT hloscope NAMESPACE hloscope:: FILE hloscope-targets.cmake
        DESTINATION ${package_folder})
write_basic_package_version_file(hloscope-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/hloscope-config.cmake ${PROJECT_BINARY_DIR}/hloscope-config-version.cmake
        DESTINATION ${package_folder})

file(RELATIVE_PATH up_to_prefix /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
string(REGEX REPLACE "/$" "" up_to_prefix ${up_to_prefix})
configure_file(cmake/hloscope.pc.in hloscope.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/hloscope.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
