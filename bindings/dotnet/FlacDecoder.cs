// Decodes FLAC or Ogg FLAC from a Stream.
using System;
using System.Collections.Generic;
using System.Collections.Specialized;
using System.IO;
using System.Runtime.InteropServices;
using static Cuflac.Native;

namespace Cuflac
{
    public sealed class DecoderOptions : FlacOptions
    {
        /// <summary>Turns damage into silence, and tells the context's warning callback.</summary>
        public bool ThroughErrors { get; set; }

        /// <summary>Reads Ogg FLAC streams in a row as one.</summary>
        public bool ChainedStreams { get; set; }
    }

    /// <summary>
    /// Reads one FLAC stream, for one thread at a time. Channels are interleaved, and offsets and
    /// counts are in array elements. Integers are never scaled. A read returns less than its count
    /// only at the end, where the length and the MD5 are checked.
    /// </summary>
    public sealed class FlacDecoder : IDisposable
    {
        readonly DecoderHandle handle;
        readonly IProgress<FlacProgress> progress;
        readonly bool checksEndEarly; // whether the read that gives the last sample checks the end
        List<FlacPicture> pictures; // null until they are asked for

        public AudioFormat Format { get; }

        /// <summary>Per channel, or 0 if the header does not state it.</summary>
        public long TotalSamples => Get(Setting.DecoderTotalSamples);

        /// <summary>The speakers, as in WAV.</summary>
        public long ChannelMask => Get(Setting.DecoderChannelMask);

        public NameValueCollection Tags { get; } =
            new NameValueCollection(StringComparer.OrdinalIgnoreCase);

        /// <summary>Read from the input when first asked for, so ask before Dispose.</summary>
        public List<FlacPicture> Pictures => pictures ?? (pictures = ReadPictures());

        public List<FlacCueIndex> CueSheet { get; } = new List<FlacCueIndex>();

        /// <summary>Of the audio, in hexadecimal digits, or null if the header has none.</summary>
        public string Md5 { get; }

        /// <summary>The next sample, per channel. To go back, the input has to seek.</summary>
        public long Position {
            get => Get(Setting.DecoderPosition);
            set {
                if (value < 0)
                    throw new ArgumentOutOfRangeException(nameof(value));
                handle.Call(() => cuflac_decoder_seek(handle, value));
            }
        }

        /// <summary>The Position at which to go on after an exception for damage.</summary>
        public long NextGoodSample => Get(Setting.DecoderNextGoodSample);

        /// <summary>Starts at the input's position. The input is never closed.</summary>
        public FlacDecoder(Stream input, DecoderOptions options = null)
        {
            if (input == null)
                throw new ArgumentNullException(nameof(input));
            options = options ?? new DecoderOptions();
            progress = options.Progress;
            ContextHandle context = options.Context?.Handle ?? new ContextHandle(); // or a null one
            Warning warning = context.WarningCallback;
            context.Check(cuflac_decoder_new(context, out handle));
            handle.WarningCallback = warning;
            handle.Cancellation = options.Cancellation;
            try {
                if (options.Live)
                    Set(Setting.DecoderReadAhead, 0);
                Set(Setting.DecoderThroughErrors, options.ThroughErrors ? 1 : 0);
                Set(Setting.DecoderChainedStreams, options.ChainedStreams ? 1 : 0);
                Open(input);
            } catch {
                handle.Dispose();
                throw;
            }
            Format = new AudioFormat((int)Get(Setting.DecoderSampleRate),
                                     (int)Get(Setting.DecoderChannels),
                                     (int)Get(Setting.DecoderBitsPerSample));
            // With these options the audio may outlast the stated length, or its end may be late.
            checksEndEarly = TotalSamples > 0 &&
                             !(options.ThroughErrors || options.ChainedStreams || options.Live);
            IntPtr md5 = cuflac_decoder_md5(handle);
            Md5 = md5 == IntPtr.Zero ? null : Utf8.Read(md5);
            ReadTags();
            ReadCueSheet();
        }

        /// <summary>For a depth of up to 16 bits.</summary>
        public int Read(short[] buffer, int offset, int count) =>
            Pull(buffer, offset, count, SampleType.S16, Format.Channels);

        public int Read(int[] buffer, int offset, int count) =>
            Pull(buffer, offset, count, SampleType.S32, Format.Channels);

        /// <summary>From -1 to 1, and exact for a depth of up to 25 bits.</summary>
        public int Read(float[] buffer, int offset, int count) =>
            Pull(buffer, offset, count, SampleType.F32, Format.Channels);

        /// <summary>Raw PCM: signed, little-endian, in the fewest bytes for the depth.</summary>
        public int Read(byte[] buffer, int offset, int count) =>
            Pull(buffer, offset, count, Format.RawType, Format.BlockAlign);

        /// <summary>Writes the rest of the audio as raw PCM.</summary>
        public void CopyTo(Stream pcm)
        {
            var buffer = new byte[16384 * Format.BlockAlign];
            for (int count; (count = Read(buffer, 0, buffer.Length)) > 0;)
                pcm.Write(buffer, 0, count);
        }

        public void Dispose() => handle.Dispose();

        void Set(Setting setting, long value) =>
            handle.Check(cuflac_decoder_set(handle, setting, value));

        long Get(Setting setting)
        {
            handle.Check(cuflac_decoder_get(handle, setting, out long value));
            return value;
        }

        void Open(Stream input)
        {
            long origin = input.CanSeek ? input.Position : 0;
            long length = input.CanSeek ? input.Length - origin : 0;
            var buffer = new byte[65536];
            Native.Read read = (user, data, size, count) => handle.Guard(() => {
                int given = input.Read(buffer, 0, (int)Math.Min((long)size, buffer.Length));
                Marshal.Copy(buffer, 0, data, given);
                Marshal.WriteIntPtr(count, (IntPtr)given);
            });
            Seek seek = (user, offset) => handle.Guard(() => input.Position = origin + offset);
            handle.Callbacks = new Delegate[] { read, seek };
            handle.Call(() => cuflac_decoder_open(
                handle, read, input.CanSeek ? seek : null, length, IntPtr.Zero));
        }

        void ReadTags()
        {
            IntPtr tag;
            for (int i = 0; (tag = cuflac_decoder_tag(handle, (UIntPtr)i)) != IntPtr.Zero; i++) {
                string[] parts = Utf8.Read(tag).Split(new[] { '=' }, 2);
                Tags.Add(parts[0], parts.Length == 2 ? parts[1] : "");
            }
        }

        void ReadCueSheet()
        {
            for (;;) {
                IntPtr isrc = cuflac_decoder_cue_index(
                    handle, (UIntPtr)CueSheet.Count, out int track, out int number,
                    out long sample, out int flags);
                if (isrc == IntPtr.Zero)
                    return;
                CueSheet.Add(new FlacCueIndex {
                    Track = track, Number = number, Sample = sample, Isrc = Utf8.Read(isrc),
                    HasPreEmphasis = (flags & TrackPreEmphasis) != 0,
                    IsAudio = (flags & TrackNotAudio) == 0
                });
            }
        }

        List<FlacPicture> ReadPictures()
        {
            for (var found = new List<FlacPicture>();;) {
                IntPtr data = cuflac_decoder_picture(
                    handle, (UIntPtr)found.Count, out UIntPtr size, out int type,
                    out IntPtr mimeType, out IntPtr description);
                handle.CheckMessage();
                if (data == IntPtr.Zero)
                    return found;
                var picture = new FlacPicture {
                    Type = type,
                    MimeType = Utf8.Read(mimeType),
                    Description = Utf8.Read(description),
                    Data = new byte[(int)size]
                };
                Marshal.Copy(data, picture.Data, 0, (int)size);
                found.Add(picture);
            }
        }

        int Pull(Array buffer, int offset, int count, SampleType type, int stride)
        {
            UIntPtr samples = UIntPtr.Zero;
            using (var pinned = new PinnedSamples(buffer, offset, count, stride))
                handle.Call(() => cuflac_decoder_read(
                    handle, pinned.Address, type, pinned.Samples, out samples));
            // The library checks the length and the MD5 only in a read beyond the end.
            if (checksEndEarly && (int)samples * stride == count && Position == TotalSamples)
                Read(new int[Format.Channels], 0, Format.Channels);
            progress?.Report(new FlacProgress { Samples = Position, TotalSamples = TotalSamples });
            return (int)samples * stride;
        }
    }
}
