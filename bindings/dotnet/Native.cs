// The part of cuflac.h that this library uses, under the same names.
using System;
using System.Runtime.InteropServices;

namespace Cuflac
{
    enum Setting
    {
        ContextThreads = 1001, ContextBackend = 1002, ContextDevice = 1003,
        Channels = 2001, BitsPerSample = 2002, SampleRate = 2003, TotalSamples = 2004,
        Level = 2020, Lax = 2021, BlockSize = 2023,
        Verify = 2040, Live = 2042, Padding = 2043, Ogg = 2046, Verifier = 2048,
        DecoderReadAhead = 4001, DecoderThroughErrors = 4002, DecoderChainedStreams = 4003,
        DecoderChannels = 4020, DecoderBitsPerSample = 4021, DecoderSampleRate = 4022,
        DecoderTotalSamples = 4023, DecoderChannelMask = 4024, DecoderPosition = 4025,
        DecoderNextGoodSample = 4026
    }

    // The number of an integer type is its size in bytes.
    enum SampleType { S16 = 2, S32 = 4, F32 = 36 }

    static class Native
    {
        const string Library = "libcuflac";
        const CallingConvention C = CallingConvention.Cdecl;

        public const int DeviceMemory = 1;
        public const int CauseDamagedFlac = 9;
        public const int TrackPreEmphasis = 1, TrackNotAudio = 2;

        [UnmanagedFunctionPointer(C)]
        public delegate void Warning(IntPtr user, IntPtr message);
        [UnmanagedFunctionPointer(C)]
        public delegate int Read(IntPtr user, IntPtr data, UIntPtr size, IntPtr count);
        [UnmanagedFunctionPointer(C)]
        public delegate int Write(IntPtr user, IntPtr data, UIntPtr size, int kind, uint samples);
        [UnmanagedFunctionPointer(C)]
        public delegate int Seek(IntPtr user, long offset);
        [UnmanagedFunctionPointer(C)]
        public delegate int Progress(IntPtr user, long samples, long total, long bytes);

        [DllImport(Library, CallingConvention = C)]
        public static extern FlacStatus cuflac_context_new(out ContextHandle context);
        [DllImport(Library, CallingConvention = C)]
        public static extern void cuflac_context_free(IntPtr context);
        [DllImport(Library, CallingConvention = C)]
        public static extern IntPtr cuflac_context_message(ContextHandle context);
        [DllImport(Library, CallingConvention = C)]
        public static extern FlacStatus cuflac_context_set(
            ContextHandle context, Setting setting, long value);
        [DllImport(Library, CallingConvention = C)]
        public static extern FlacStatus cuflac_context_set_warning_callback(
            ContextHandle context, Warning callback, IntPtr user);
        [DllImport(Library, CallingConvention = C)]
        public static extern FlacStatus cuflac_context_start(ContextHandle context);
        [DllImport(Library, CallingConvention = C)]
        public static extern FlacStatus cuflac_device_count(ContextHandle context, out int count);
        [DllImport(Library, CallingConvention = C)]
        public static extern FlacStatus cuflac_device_name(
            ContextHandle context, int device, [Out] byte[] name, UIntPtr size);
        [DllImport(Library, CallingConvention = C)]
        public static extern FlacStatus cuflac_device_get(
            ContextHandle context, int device, int property, out long value);

        [DllImport(Library, CallingConvention = C)]
        public static extern FlacStatus cuflac_encoder_new(
            ContextHandle context, out EncoderHandle encoder);
        [DllImport(Library, CallingConvention = C)]
        public static extern void cuflac_encoder_free(IntPtr encoder);
        [DllImport(Library, CallingConvention = C)]
        public static extern IntPtr cuflac_encoder_message(EncoderHandle encoder);
        [DllImport(Library, CallingConvention = C)]
        public static extern FlacStatus cuflac_encoder_set(
            EncoderHandle encoder, Setting setting, long value);
        [DllImport(Library, CallingConvention = C)]
        public static extern FlacStatus cuflac_encoder_set_progress_callback(
            EncoderHandle encoder, Progress callback, IntPtr user);
        [DllImport(Library, CallingConvention = C)]
        public static extern FlacStatus cuflac_encoder_add_tag(
            EncoderHandle encoder, byte[] name, byte[] value);
        [DllImport(Library, CallingConvention = C)]
        public static extern FlacStatus cuflac_encoder_add_picture(
            EncoderHandle encoder, int type, byte[] mimeType, byte[] description, int width,
            int height, int depth, int colors, byte[] data, UIntPtr size);
        [DllImport(Library, CallingConvention = C)]
        public static extern FlacStatus cuflac_encoder_start(
            EncoderHandle encoder, Write write, Seek seek, IntPtr tell, IntPtr user);
        [DllImport(Library, CallingConvention = C)]
        public static extern FlacStatus cuflac_encoder_push(
            EncoderHandle encoder, IntPtr interleaved, SampleType type, UIntPtr samples);
        [DllImport(Library, CallingConvention = C)]
        public static extern FlacStatus cuflac_encoder_flush(EncoderHandle encoder);
        [DllImport(Library, CallingConvention = C)]
        public static extern FlacStatus cuflac_encoder_finish(EncoderHandle encoder);

        [DllImport(Library, CallingConvention = C)]
        public static extern FlacStatus cuflac_decoder_new(
            ContextHandle context, out DecoderHandle decoder);
        [DllImport(Library, CallingConvention = C)]
        public static extern void cuflac_decoder_free(IntPtr decoder);
        [DllImport(Library, CallingConvention = C)]
        public static extern IntPtr cuflac_decoder_message(DecoderHandle decoder);
        [DllImport(Library, CallingConvention = C)]
        public static extern int cuflac_decoder_cause(DecoderHandle decoder);
        [DllImport(Library, CallingConvention = C)]
        public static extern FlacStatus cuflac_decoder_set(
            DecoderHandle decoder, Setting setting, long value);
        [DllImport(Library, CallingConvention = C)]
        public static extern FlacStatus cuflac_decoder_get(
            DecoderHandle decoder, Setting setting, out long value);
        [DllImport(Library, CallingConvention = C)]
        public static extern FlacStatus cuflac_decoder_open(
            DecoderHandle decoder, Read read, Seek seek, long size, IntPtr user);
        [DllImport(Library, CallingConvention = C)]
        public static extern IntPtr cuflac_decoder_md5(DecoderHandle decoder);
        [DllImport(Library, CallingConvention = C)]
        public static extern IntPtr cuflac_decoder_tag(DecoderHandle decoder, UIntPtr index);
        [DllImport(Library, CallingConvention = C)]
        public static extern IntPtr cuflac_decoder_picture(
            DecoderHandle decoder, UIntPtr index, out UIntPtr size, out int type,
            out IntPtr mimeType, out IntPtr description);
        [DllImport(Library, CallingConvention = C)]
        public static extern IntPtr cuflac_decoder_cue_index(
            DecoderHandle decoder, UIntPtr index, out int track, out int number, out long sample,
            out int flags);
        [DllImport(Library, CallingConvention = C)]
        public static extern FlacStatus cuflac_decoder_read(
            DecoderHandle decoder, IntPtr interleaved, SampleType type, UIntPtr capacity,
            out UIntPtr samples);
        [DllImport(Library, CallingConvention = C)]
        public static extern FlacStatus cuflac_decoder_seek(DecoderHandle decoder, long sample);
    }
}
