/* A server that was built with an old glibc, as on conda-forge, includes this header. From glibc
 * 2.26 its contents are in locale.h. */
#include <locale.h>
