/* A frame's checksum, whose polynomial is 0x8005. */
#ifndef CUFLAC_CODEC_DSP_CRC16_H
#define CUFLAC_CODEC_DSP_CRC16_H

#include "codec/plan/portable.h"

/* The polynomial is (x + 1)(x^15 + x + 1), so a byte's remainder needs its parity and no table. */
PORTABLE uint32_t crc16_add(uint32_t crc, uint8_t byte)
{
    uint32_t top = crc >> 8 ^ byte;
    uint32_t odd = 0x6996U >> ((top ^ top >> 4) & 15) & 1;
    return (crc << 8 ^ top << 1 ^ top << 2 ^ odd * 0x8003) & 0xFFFF;
}

#endif
