// Encodes audio to a Stream.
using System;
using System.Collections.Generic;
using System.Collections.Specialized;
using System.IO;
using System.Runtime.InteropServices;
using static Cuflac.Native;

namespace Cuflac
{
    public sealed class EncoderOptions : FlacOptions
    {
        /// <summary>0 to 11.</summary>
        public int Level { get; set; } = 8;

        /// <summary>The exact length per channel, or 0 if it is unknown.</summary>
        public long TotalSamples { get; set; }

        /// <summary>Decodes each frame before it is written.</summary>
        public bool Verify { get; set; } = true;

        /// <summary>Verifies with cuflac's own decoder, and not with libFLAC.</summary>
        public bool FastVerifier { get; set; }

        /// <summary>Allows a stream outside the streamable subset.</summary>
        public bool Lax { get; set; }

        public bool Ogg { get; set; }

        /// <summary>In samples. By default it follows the level.</summary>
        public int? BlockSize { get; set; }

        /// <summary>In bytes. 0 leaves the padding block out.</summary>
        public int? Padding { get; set; }

        public NameValueCollection Tags { get; } =
            new NameValueCollection(StringComparer.OrdinalIgnoreCase);

        public List<FlacPicture> Pictures { get; } = new List<FlacPicture>();
    }

    /// <summary>
    /// Writes one FLAC stream, for one thread at a time. Channels are interleaved, and offsets and
    /// counts are in array elements. Integers are never scaled.
    /// </summary>
    public sealed class FlacEncoder : IDisposable
    {
        readonly Stream output;
        readonly EncoderHandle handle;
        byte[] written = new byte[0];
        bool hasEnded;

        public AudioFormat Format { get; }

        /// <summary>
        /// Writes the header at the output's position. Only an output that can seek gets an MD5 and
        /// a seek table. The output is never closed.
        /// </summary>
        public FlacEncoder(Stream output, AudioFormat format, EncoderOptions options = null)
        {
            this.output = output ?? throw new ArgumentNullException(nameof(output));
            Format = format;
            options = options ?? new EncoderOptions();
            ContextHandle context = options.Context?.Handle ?? new ContextHandle(); // or a null one
            Warning warning = context.WarningCallback;
            context.Check(cuflac_encoder_new(context, out handle));
            handle.WarningCallback = warning;
            handle.Cancellation = options.Cancellation;
            try {
                Configure(options);
                AddMetadata(options);
                Start(options.Progress);
            } catch {
                handle.Dispose();
                throw;
            }
        }

        public void Write(short[] buffer, int offset, int count) =>
            Push(buffer, offset, count, SampleType.S16, Format.Channels);

        public void Write(int[] buffer, int offset, int count) =>
            Push(buffer, offset, count, SampleType.S32, Format.Channels);

        /// <summary>From -1 to 1. They are rounded and clipped, which is not lossless.</summary>
        public void Write(float[] buffer, int offset, int count) =>
            Push(buffer, offset, count, SampleType.F32, Format.Channels);

        /// <summary>Raw PCM: signed, little-endian, in the fewest bytes for the depth.</summary>
        public void Write(byte[] buffer, int offset, int count) =>
            Push(buffer, offset, count, Format.RawType, Format.BlockAlign);

        /// <summary>Encodes the rest of a stream of raw PCM. Its reads may split samples.</summary>
        public void CopyFrom(Stream pcm)
        {
            var buffer = new byte[16384 * Format.BlockAlign];
            int held = 0;
            for (int count; (count = pcm.Read(buffer, held, buffer.Length - held)) > 0;) {
                int whole = (held + count) / Format.BlockAlign * Format.BlockAlign;
                held += count - whole;
                Write(buffer, 0, whole);
                Array.Copy(buffer, whole, buffer, 0, held);
            }
            if (held != 0)
                throw new FlacException(FlacStatus.Input, "the audio ends within a sample");
        }

        /// <summary>Writes every whole block now, and flushes the output.</summary>
        public void Flush()
        {
            Call(() => cuflac_encoder_flush(handle));
            output.Flush();
        }

        /// <summary>
        /// Completes the stream and flushes the output, and throws if that fails. If an earlier
        /// call has failed the stream, this throws nothing and leaves the output incomplete.
        /// </summary>
        public void Dispose()
        {
            using (handle) {
                if (hasEnded)
                    return;
                Call(() => cuflac_encoder_finish(handle));
                hasEnded = true;
                output.Flush();
            }
        }

        void Configure(EncoderOptions options)
        {
            Set(Setting.SampleRate, Format.SampleRate);
            Set(Setting.Channels, Format.Channels);
            Set(Setting.BitsPerSample, Format.BitsPerSample);
            Set(Setting.TotalSamples, options.TotalSamples);
            Set(Setting.Level, options.Level);
            Set(Setting.BlockSize, options.BlockSize);
            Set(Setting.Padding, options.Padding);
            Set(Setting.Verify, options.Verify ? 1 : 0);
            Set(Setting.Verifier, options.FastVerifier ? 1 : 0);
            Set(Setting.Lax, options.Lax ? 1 : 0);
            Set(Setting.Live, options.Live ? 1 : 0);
            Set(Setting.Ogg, options.Ogg ? 1 : 0);
        }

        void Set(Setting setting, long? value)
        {
            if (value.HasValue)
                handle.Check(cuflac_encoder_set(handle, setting, value.Value));
        }

        void AddMetadata(EncoderOptions options)
        {
            foreach (string name in options.Tags)
                foreach (string value in options.Tags.GetValues(name) ?? new string[0])
                    handle.Check(cuflac_encoder_add_tag(
                        handle, Utf8.Terminated(name), Utf8.Terminated(value)));
            foreach (FlacPicture picture in options.Pictures)
                handle.Check(cuflac_encoder_add_picture(
                    handle, picture.Type, Utf8.Terminated(picture.MimeType),
                    Utf8.Terminated(picture.Description), 0, 0, 0, 0, picture.Data,
                    (UIntPtr)(picture.Data?.Length ?? 0)));
        }

        void Start(IProgress<FlacProgress> listener)
        {
            long origin = output.CanSeek ? output.Position : 0;
            Native.Write write = (user, data, size, kind, samples) => handle.Guard(() => {
                if (written.Length < (int)size)
                    written = new byte[2 * (int)size];
                Marshal.Copy(data, written, 0, (int)size);
                output.Write(written, 0, (int)size);
            });
            Seek seek = (user, offset) => handle.Guard(() => output.Position = origin + offset);
            Progress progress = (user, samples, total, bytes) => handle.Guard(() =>
                listener?.Report(new FlacProgress { Samples = samples, TotalSamples = total }));
            handle.Callbacks = new Delegate[] { write, seek, progress };

            handle.Check(cuflac_encoder_set_progress_callback(handle, progress, IntPtr.Zero));
            Call(() => cuflac_encoder_start(
                handle, write, output.CanSeek ? seek : null, IntPtr.Zero, IntPtr.Zero));
        }

        void Push(Array buffer, int offset, int count, SampleType type, int stride)
        {
            using (var pinned = new PinnedSamples(buffer, offset, count, stride))
                Call(() => cuflac_encoder_push(handle, pinned.Address, type, pinned.Samples));
        }

        // A failed call ends the stream, so that Dispose does not throw the failure again.
        void Call(Func<FlacStatus> function)
        {
            try {
                handle.Call(function);
            } catch {
                hasEnded = true;
                throw;
            }
        }
    }
}
