/* Gives a new file what an old one had besides its content. */
#ifndef CUFLAC_OS_ATTRIBUTES_H
#define CUFLAC_OS_ATTRIBUTES_H

#include "base/error.h"

#include <sys/stat.h>

/* The times and permissions, as far as the file system has them. After the last write. */
cuflac_status cf_copy_time_and_mode(const struct stat *old, int fd, struct error *error);

/* Those, the owner and the extended attributes. Fails if any of them would be lost. */
cuflac_status cf_copy_all_attributes(int old_fd, const struct stat *old, int fd,
                                     struct error *error);

#endif
