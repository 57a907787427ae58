/* Gives a new file what an old one had besides its content, after the last write. */
#ifndef CUFLAC_OS_ATTRIBUTES_H
#define CUFLAC_OS_ATTRIBUTES_H

#include "os/staged.h"

/* The times and permissions, as far as the disk has them. */
cuflac_status cf_copy_time_and_mode(const struct file_info *old, file_handle to,
                                    struct error *error);

/* For a file that is to replace the old one: all its attributes. Fails if any would be lost. */
cuflac_status cf_copy_all_attributes(file_handle from, const struct file_info *old,
                                     const struct staged *staged, struct error *error);

#endif
