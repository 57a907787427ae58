/* Maps Core Audio's channel layouts to WAV's masks, whose bit order is also FLAC's. */
#include "formats/speakers.h"

#include "base/bytes.h"
#include "base/digits.h"
#include "base/numbers.h"

/* Core Audio's channel labels. Those from 1 to 18 are the bits of a WAV mask, counted from 1. */
enum label {
    L = 1,
    R = 2,
    C = 3,
    LFE = 4,
    LS = 5, /* surround: behind, or at the side if others are behind it */
    RS = 6,
    LC = 7,
    RC = 8,
    CS = 9,
    LSD = 10, /* at the side */
    RSD = 11,
    TS = 12,
    VHL = 13,
    VHC = 14,
    VHR = 15,
    TBL = 16,
    TBC = 17,
    TBR = 18,
    RLS = 33, /* behind */
    RRS = 34,
    LT = 38,
    RT = 39,
    MONO = 42,
    LEFT_EAR = 301,
    RIGHT_EAR = 302
};

enum {
    USE_DESCRIPTIONS = 0,
    USE_BITMAP = 1,
    MPEG_6_1_A = 125,
    MPEG_7_1_A = 126,
    MPEG_7_1_C = 128,
    DISCRETE = 147,
    UNKNOWN_LAYOUT = 0xFFFF,
    LAYOUT_HEAD_SIZE = 12,
    DESCRIPTION_SIZE = 20
};

/* The key is the upper half of a layout's tag. A missing label is a channel with no speaker. */
/* clang-format off */
static const struct {
    uint8_t tag;
    uint8_t labels[MAX_CHANNELS];
} layouts[] = {
    {100, {C}}, {101, {L, R}}, {102, {L, R}}, {103, {L, R}}, {104, {0}}, {105, {L, R}},
    {106, {L, R}}, {107, {0}}, {108, {L, R, LS, RS}}, {109, {L, R, LS, RS, C}},
    {110, {L, R, LS, RS, C, CS}}, {111, {L, R, LS, RS, C, CS, LSD, RSD}},
    {112, {L, R, LS, RS, VHL, VHR, TBL, TBR}},
    /* MPEG, ITU and DVD */
    {113, {L, R, C}}, {114, {C, L, R}}, {115, {L, R, C, CS}}, {116, {C, L, R, CS}},
    {117, {L, R, C, LS, RS}}, {118, {L, R, LS, RS, C}}, {119, {L, C, R, LS, RS}},
    {120, {C, L, R, LS, RS}}, {121, {L, R, C, LFE, LS, RS}}, {122, {L, R, LS, RS, C, LFE}},
    {123, {L, C, R, LS, RS, LFE}}, {124, {C, L, R, LS, RS, LFE}},
    {125, {L, R, C, LFE, LS, RS, CS}}, {126, {L, R, C, LFE, LS, RS, LC, RC}},
    {127, {C, LC, RC, L, R, LS, RS, LFE}}, {128, {L, R, C, LFE, LS, RS, RLS, RRS}},
    {129, {L, R, LS, RS, C, LFE, LC, RC}}, {130, {0}}, {131, {L, R, CS}}, {132, {L, R, LS, RS}},
    {133, {L, R, LFE}}, {134, {L, R, LFE, CS}}, {135, {L, R, LFE, LS, RS}}, {136, {L, R, C, LFE}},
    {137, {L, R, C, LFE, CS}}, {138, {L, R, LS, RS, LFE}},
    /* Audio Units and AAC */
    {139, {L, R, LS, RS, C, CS}}, {140, {L, R, LS, RS, C, RLS, RRS}}, {141, {C, L, R, LS, RS, CS}},
    {142, {C, L, R, LS, RS, CS, LFE}}, {143, {C, L, R, LS, RS, RLS, RRS}},
    {144, {C, L, R, LS, RS, RLS, RRS, CS}}, {148, {L, R, LS, RS, C, LC, RC}},
    {183, {C, L, R, LS, RS, RLS, RRS, LFE}}, {184, {C, L, R, LS, RS, LFE, VHL, VHR}},
    /* AC-3 */
    {149, {C, LFE}}, {150, {L, C, R}}, {151, {L, C, R, CS}}, {152, {L, C, R, LFE}},
    {153, {L, R, CS, LFE}}, {154, {L, C, R, CS, LFE}}, {155, {L, C, R, LS, RS, CS}},
    {156, {L, C, R, LS, RS, RLS, RRS}}, {157, {L, C, R, LS, RS, LFE, CS}},
    {158, {L, C, R, LS, RS, LFE, TS}}, {159, {L, C, R, LS, RS, LFE, VHC}},
    {160, {L, C, R, LS, RS, LFE, RLS, RRS}}, {161, {L, C, R, LS, RS, LFE, LC, RC}},
    {162, {L, C, R, LS, RS, LFE, LSD, RSD}}, {164, {L, C, R, LS, RS, LFE, VHL, VHR}},
    {165, {L, C, R, LS, RS, LFE, CS, TS}}, {166, {L, C, R, LS, RS, LFE, CS, VHC}},
    {167, {L, C, R, LS, RS, LFE, TS, VHC}},
    /* DTS */
    {168, {C, L, R, LFE}}, {169, {C, L, R, CS, LFE}}, {170, {LC, RC, L, R, LS, RS}},
    {171, {C, L, R, RLS, RRS, TS}}, {172, {C, CS, L, R, RLS, RRS}},
    {173, {LC, RC, L, R, LS, RS, LFE}}, {174, {C, L, R, RLS, RRS, TS, LFE}},
    {175, {C, CS, L, R, RLS, RRS, LFE}}, {176, {LC, C, RC, L, R, LS, RS}},
    {177, {LC, C, RC, L, R, LS, RS, LFE}}, {178, {LC, RC, L, R, LS, RS, RLS, RRS}},
    {179, {LC, C, RC, L, R, LS, CS, RS}}, {182, {C, L, R, LS, RS, LFE, CS}},
    /* WAV's own */
    {185, {L, R, RLS, RRS}}, {186, {L, R, C, RLS, RRS}}, {187, {L, R, C, LFE, RLS, RRS}},
    {188, {L, R, C, LFE, CS, LS, RS}}, {189, {L, R, C, LFE, RLS, RRS, LS, RS}},
};
/* clang-format on */

uint32_t cf_speakers_default_mask(uint32_t channels)
{
    static const uint32_t masks[MAX_CHANNELS] = {0x4, 0x3, 0x7, 0x33, 0x607, 0x60F, 0x70F, 0x63F};
    return masks[(channels - 1) % MAX_CHANNELS];
}

uint32_t cf_libavformat_version(const char *encoder)
{
    uint64_t major, minor;
    if (strncmp(encoder, "Lavf", 4) != 0)
        return 0;
    encoder += 4;
    bool has_version = read_integer(&encoder, 999, &major) && *encoder++ == '.' &&
                       read_integer(&encoder, 999, &minor);
    return has_version ? (uint32_t)LIBAVFORMAT(major, minor) : 0;
}

static bool parse_descriptions(struct view layout, struct speakers *speakers)
{
    uint32_t count = load_be32(layout.data + 8);
    if (count > MAX_CHANNELS || layout.size < LAYOUT_HEAD_SIZE + count * DESCRIPTION_SIZE)
        return false;
    for (uint32_t i = 0; i < count; i++)
        speakers->labels[i] = load_be32(layout.data + LAYOUT_HEAD_SIZE + i * DESCRIPTION_SIZE);
    speakers->count = count;
    return true;
}

/* The bits that are Core Audio's surround pair always mean the back pair in a WAV mask. */
static uint32_t label_in_mask(uint32_t label)
{
    return label == LS ? RLS : label == RS ? RRS : label;
}

void cf_speakers_from_bits(const int *bits, uint32_t count, bool back_is_surround,
                           struct speakers *speakers)
{
    *speakers = (struct speakers){.count = bits[0] < 0 ? 0 : count};
    for (uint32_t i = 0; i < speakers->count; i++) {
        uint32_t label = bits[i] < TBR ? (uint32_t)bits[i] + 1 : 0;
        speakers->labels[i] = back_is_surround ? label : label_in_mask(label);
    }
}

static bool parse_bitmap(uint32_t bitmap, struct speakers *speakers)
{
    if (__builtin_popcount(bitmap) > MAX_CHANNELS)
        return false;
    for (uint32_t label = L; label <= TBR; label++) {
        if (bitmap >> (label - 1) & 1)
            speakers->labels[speakers->count++] = label_in_mask(label);
    }
    return true;
}

/* A count of 0 stands for as many channels as the layout has speakers. */
static bool look_up(uint32_t tag, uint32_t count, struct speakers *speakers)
{
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts && count <= MAX_CHANNELS; i++) {
        if (layouts[i].tag != tag)
            continue;
        struct view labels = {layouts[i].labels, MAX_CHANNELS};
        speakers->count = count > 0 ? count : (uint32_t)view_to_null(labels).size;
        for (uint32_t channel = 0; channel < speakers->count; channel++)
            speakers->labels[channel] = labels.data[channel];
        return true;
    }
    return false;
}

bool cf_speakers_parse(struct view layout, struct speakers *speakers)
{
    *speakers = (struct speakers){0};
    if (layout.size < LAYOUT_HEAD_SIZE)
        return false;
    uint32_t tag = load_be16(layout.data), count = load_be16(layout.data + 2);
    if (tag == USE_DESCRIPTIONS)
        return parse_descriptions(layout, speakers);
    if (tag == USE_BITMAP)
        return parse_bitmap(load_be32(layout.data + 4), speakers);
    if (tag == DISCRETE || tag == UNKNOWN_LAYOUT)
        return true;
    speakers->is_misused = tag == MPEG_6_1_A || tag == MPEG_7_1_A || tag == MPEG_7_1_C;
    return look_up(tag, count, speakers);
}

/*
 * A byte of flags, then the number of a layout from ISO 23091-3, or 0 and each channel's position.
 */
bool cf_speakers_parse_iso(struct view layout, struct speakers *speakers)
{
    static const uint8_t tags[] = {0, 100, 101, 114, 116, 120, 124, 127,
                                   0, 131, 132, 142, 183, 0,   184};
    static const uint8_t positions[] = {L,   R,   C,   LFE, LSD, RSD, LC, RC, RLS,
                                        RRS, CS,  LSD, RSD, LSD, RSD, 0,  0,  VHL,
                                        VHR, VHC, TBL, TBR, TBC, 0,   0,  TS};
    *speakers = (struct speakers){0};
    if (layout.size < 2 || layout.data[0] != 1)
        return false;
    uint8_t number = layout.data[1];
    speakers->is_misused = number != 0;
    if (number != 0) /* a mask of the channels that are left out follows */
        return number < sizeof tags && layout.size >= 10 && load_be64(layout.data + 2) == 0 &&
               look_up(tags[number], 0, speakers);
    for (; speakers->count < min_u64(layout.size - 2, MAX_CHANNELS); speakers->count++) {
        uint8_t position = layout.data[2 + speakers->count];
        speakers->labels[speakers->count] = position < sizeof positions ? positions[position] : 0;
    }
    return true;
}

static uint32_t mask_bit(uint32_t label, bool surround_at_side)
{
    if (label == LS || label == RS)
        label += surround_at_side ? LSD - LS : 0;
    else if (label == RLS || label == RRS)
        label -= RLS - LS;
    else if (label == LT || label == LEFT_EAR)
        label = L;
    else if (label == RT || label == RIGHT_EAR)
        label = R;
    else if (label == MONO)
        label = C;
    return label >= L && label <= TBR ? 1u << (label - 1) : 0;
}

/* 0 unless every channel has a bit of its own. */
static uint32_t mask_of(const struct speakers *speakers, bool surround_at_side)
{
    uint32_t mask = 0;
    for (uint32_t i = 0; i < speakers->count; i++)
        mask |= mask_bit(speakers->labels[i], surround_at_side);
    return (uint32_t)__builtin_popcount(mask) == speakers->count ? mask : 0;
}

static uint32_t arrange(const struct speakers *speakers, bool at_side, struct storage *storage)
{
    uint32_t mask = mask_of(speakers, at_side);
    storage->reordered = false;
    for (uint32_t i = 0; mask != 0 && i < speakers->count; i++) {
        uint32_t lower = mask & (mask_bit(speakers->labels[i], at_side) - 1);
        uint32_t place = (uint32_t)__builtin_popcount(lower);
        storage->order[place] = (uint8_t)i;
        storage->reordered |= place != i;
    }
    return mask;
}

uint32_t cf_speakers_arrange(const struct speakers *speakers, struct storage *storage)
{
    bool at_side = mask_of(speakers, true) == cf_speakers_default_mask(speakers->count) ||
                   mask_of(speakers, false) == 0;
    return arrange(speakers, at_side, storage);
}

bool cf_speakers_are_disputed(const struct speakers *speakers, uint32_t *ffmpeg_mask)
{
    struct storage stated;
    *ffmpeg_mask = arrange(speakers, true, &stated); /* its surround pair is always at the side */
    return speakers->is_misused && stated.reordered;
}
