# Run by CPack on the staged tree, to put things where and how Debian expects them.

set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
file(RENAME ${share}/doc/hloscope/LICENSE ${share}/doc/hloscope/copyright)
execute_process(COMMAND gzip -9 --no-name --recursive ${share}/man COMMAND_ERROR_IS_FATAL ANY)
