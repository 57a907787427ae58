// The values that the encoder and the decoder have in common.
using System;
using System.IO;
using System.Threading;

namespace Cuflac
{
    /// <summary>FLAC holds 1 to 1048575 Hz, 1 to 8 channels, and 4 to 32 bits.</summary>
    public struct AudioFormat
    {
        public AudioFormat(int sampleRate, int channels, int bitsPerSample)
        {
            SampleRate = sampleRate;
            Channels = channels;
            BitsPerSample = bitsPerSample;
        }

        public int SampleRate { get; }
        public int Channels { get; }
        public int BitsPerSample { get; }

        /// <summary>The bytes of raw PCM that hold one sample of every channel.</summary>
        public int BlockAlign => Channels * (int)RawType;

        internal SampleType RawType => (SampleType)((BitsPerSample + 7) / 8);
    }

    public sealed class FlacPicture
    {
        /// <summary>As in ID3v2. The default, 3, is the front cover.</summary>
        public int Type { get; set; } = 3;

        /// <summary>If it is null, the encoder reads it from the image.</summary>
        public string MimeType { get; set; }

        public string Description { get; set; }
        public byte[] Data { get; set; }
    }

    /// <summary>An index point of a cue sheet.</summary>
    public struct FlacCueIndex
    {
        public int Track { get; internal set; }

        /// <summary>1 where the track starts, and 0 for the gap before it.</summary>
        public int Number { get; internal set; }

        public long Sample { get; internal set; }

        /// <summary>The track's ISRC, or "".</summary>
        public string Isrc { get; internal set; }

        public bool HasPreEmphasis { get; internal set; }
        public bool IsAudio { get; internal set; }
    }

    public struct FlacProgress
    {
        /// <summary>The samples that are done, per channel.</summary>
        public long Samples { get; internal set; }

        /// <summary>0 if the length is unknown.</summary>
        public long TotalSamples { get; internal set; }
    }

    public abstract class FlacOptions
    {
        /// <summary>If null, the stream gets a context of its own, with default settings.</summary>
        public FlacContext Context { get; set; }

        /// <summary>Works on one frame at a time, for the least delay.</summary>
        public bool Live { get; set; }

        /// <summary>Is called on the calling thread, within the calls that write or read.</summary>
        public IProgress<FlacProgress> Progress { get; set; }

        /// <summary>Makes the present call, and later ones, throw.</summary>
        public CancellationToken Cancellation { get; set; }
    }

    /// <summary>The statuses of cuflac.h.</summary>
    public enum FlacStatus
    {
        Ok, Argument, State, Memory, System, Input, Exists, Verify, Device, Callback, Cancelled
    }

    /// <summary>Damaged input, a failed verification, or a failure of the GPU or system.</summary>
    public sealed class FlacException : IOException
    {
        internal FlacException(FlacStatus status, string message, bool isDamage = false)
            : base(message)
        {
            Status = status;
            IsDamage = isDamage;
        }

        public FlacStatus Status { get; }

        /// <summary>The audio is damaged, and the decoder can go on at NextGoodSample.</summary>
        public bool IsDamage { get; }
    }
}
