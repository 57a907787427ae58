/* FLAC and Ogg FLAC as inputs. */
#ifndef CUFLAC_FORMATS_FLAC_H
#define CUFLAC_FORMATS_FLAC_H

#include "formats/reader.h"

extern const struct format cf_flac_format;

#endif
