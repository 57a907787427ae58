// Uses the .NET library as a program would. dotnet.py runs the public methods by name.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Cuflac;

// Cannot seek, gives a few bytes at a time, and tells of each read and write.
sealed class Pipe : MemoryStream
{
    public Action Used = () => { };

    public Pipe() { }
    public Pipe(byte[] content) : base(content) { }

    public override bool CanSeek => false;

    public override int Read(byte[] buffer, int offset, int count)
    {
        Used();
        return base.Read(buffer, offset, Math.Min(count, 1001));
    }

    public override void Write(byte[] buffer, int offset, int count)
    {
        Used();
        base.Write(buffer, offset, count);
    }
}

sealed class Listener : IProgress<FlacProgress>
{
    public Action<FlacProgress> Told;

    public void Report(FlacProgress progress) => Told(progress);
}

static class DotnetChecks
{
    const int Length = 50001;
    static readonly AudioFormat Cd = new AudioFormat(44100, 2, 16);
    static readonly int[] Audio = Noise(Cd, Length);

    static void Main(string[] names)
    {
        foreach (string name in names)
            typeof(DotnetChecks).GetMethod(name).Invoke(null, null);
    }

    static void Assert(bool condition)
    {
        if (!condition)
            throw new Exception("assertion failed");
    }

    static T Throws<T>(string words, Action action) where T : Exception
    {
        try {
            action();
        } catch (T exception) when (exception.Message.Contains(words)) {
            return exception;
        }
        throw new Exception($"expected {typeof(T)}: {words}");
    }

    static int[] Noise(AudioFormat format, int length)
    {
        return Enumerable.Range(0, length * format.Channels)
            .Select(i => (int)(i * 2654435761L) >> (32 - format.BitsPerSample)).ToArray();
    }

    static byte[] Encode(EncoderOptions options = null, MemoryStream output = null)
    {
        output = output ?? new MemoryStream();
        using (var encoder = new FlacEncoder(output, Cd, options))
            encoder.Write(Audio, 0, Audio.Length);
        return output.ToArray();
    }

    static int[] Decode(Stream input, DecoderOptions options = null)
    {
        var audio = new List<int>();
        var buffer = new int[4000];
        using (var decoder = new FlacDecoder(input, options))
            for (int count; (count = decoder.Read(buffer, 0, buffer.Length)) > 0;)
                audio.AddRange(buffer.Take(count));
        return audio.ToArray();
    }

    public static void Formats()
    {
        foreach (string raw in Directory.GetFiles(".", "*.pcm")) {
            int[] n = Path.GetFileNameWithoutExtension(raw).Split('-').Select(int.Parse).ToArray();
            var format = new AudioFormat(n[0], n[1], n[2]);
            using (var file = File.Create(Path.ChangeExtension(raw, "flac")))
            using (var encoder = new FlacEncoder(file, format))
                encoder.CopyFrom(new Pipe(File.ReadAllBytes(raw)));

            var back = new MemoryStream();
            using (var file = File.OpenRead(Path.ChangeExtension(raw, "flac")))
            using (var decoder = new FlacDecoder(file)) {
                Assert(decoder.Format.Equals(format));
                decoder.CopyTo(back);
            }
            Assert(back.ToArray().SequenceEqual(File.ReadAllBytes(raw)));
        }
    }

    public static void ArraysOfEachTypeInAStreamThatStartsLate()
    {
        short[] shorts = Audio.Select(value => (short)value).ToArray();
        float[] floats = Audio.Select(value => value / 32768f).ToArray();
        var file = new MemoryStream();
        file.WriteByte(7);
        using (var encoder = new FlacEncoder(file, Cd)) {
            encoder.Write(new int[0], 0, 0);
            encoder.Write(Audio, 0, 10);
            encoder.Write(shorts, 10, 20000);
            encoder.Flush();
            encoder.Write(floats, 20010, floats.Length - 20010);
        }
        Assert(file.Position == file.Length && file.ToArray().Skip(1).SequenceEqual(Encode()));

        file.Position = 1;
        using (var decoder = new FlacDecoder(file)) {
            Assert(decoder.TotalSamples == Length && decoder.ChannelMask == 3);
            decoder.Position = Length - 2;
            var end = new float[9];
            Assert(decoder.Read(end, 1, 8) == 4 && decoder.Position == Length);
            Assert(end.Skip(1).Take(4).SequenceEqual(floats.Skip(floats.Length - 4)));
            decoder.Position = 0;
            var whole = new short[shorts.Length];
            Assert(decoder.Read(whole, 0, whole.Length) == whole.Length);
            Assert(whole.SequenceEqual(shorts));
        }
    }

    public static void Settings()
    {
        File.WriteAllBytes("set.flac", Encode(new EncoderOptions {
            Level = 11, Lax = true, BlockSize = 20000, Padding = 77, FastVerifier = true
        }));
        var pipe = new Pipe();
        using (var encoder = new FlacEncoder(pipe, Cd, new EncoderOptions { Live = true })) {
            encoder.Write(Audio, 0, 2 * 4096);
            Assert(Decode(new Pipe(pipe.ToArray())).SequenceEqual(Audio.Take(2 * 4096)));
        }
        byte[] ogg = Encode(new EncoderOptions { Ogg = true, Verify = false }, new Pipe());
        File.WriteAllBytes("set.oga", ogg);
        var chained = new DecoderOptions { ChainedStreams = true, Live = true };
        Assert(Decode(new Pipe(ogg.Concat(ogg).ToArray()), chained)
               .SequenceEqual(Audio.Concat(Audio)));
    }

    public static void TagsAndPictures()
    {
        var options = new EncoderOptions {
            Tags = { { "ARTIST", "Dvořák, 🎻" }, { "ARTIST", "a=b" }, { "EMPTY", "" } }
        };
        byte[] gif = "GIF89a\u0002\0\u0003\0\0\0\0".Select(letter => (byte)letter).ToArray();
        options.Pictures.Add(new FlacPicture { Data = gif, Description = "表紙" });
        options.Pictures.Add(
            new FlacPicture { Data = new byte[] { 1, 2 }, MimeType = "image/bmp", Type = 4 });
        byte[] flac = Encode(options);
        File.WriteAllBytes("tagged.flac", flac);

        using (var decoder = new FlacDecoder(new Pipe(flac))) {
            Assert(decoder.Tags.GetValues("artist").SequenceEqual(new[] { "Dvořák, 🎻", "a=b" }));
            var copy = new EncoderOptions { Tags = { decoder.Tags } };
            copy.Pictures.AddRange(decoder.Pictures);
            Assert(Encode(copy).SequenceEqual(flac));
        }
    }

    public static void Metadata()
    {
        var file = File.OpenRead("sheet.flac");
        using (var decoder = new FlacDecoder(file)) {
            FlacCueIndex last = decoder.CueSheet.Last();
            Console.WriteLine($"{decoder.Md5} {decoder.CueSheet.Count} {last.Track} {last.Number}");
            Console.WriteLine($"{last.Sample} {last.Isrc} {last.HasPreEmphasis} {last.IsAudio}");
            Assert(decoder.Pictures.Single().Data.Length == 100000);
        }
        file.Position = 0;
        using (var decoder = new FlacDecoder(file)) {
            file.Dispose();
            Throws<ObjectDisposedException>("", () => decoder.Pictures.Clear());
        }
    }

    public static void ProgressReachesTheEnd()
    {
        var reports = new List<FlacProgress>();
        var listener = new Listener { Told = reports.Add };
        byte[] flac = Encode(new EncoderOptions { Progress = listener, TotalSamples = Length });
        Assert(reports.Last().Samples == Length && reports.Last().TotalSamples == Length);
        reports.Clear();
        Decode(new Pipe(flac), new DecoderOptions { Progress = listener });
        Assert(reports[0].Samples == 2000 && reports.Last().Samples == Length);
        Assert(reports.All(report => report.TotalSamples == Length));
    }

    public static void CancellationWithinACallAndBeforeTheEnd()
    {
        var stop = new CancellationTokenSource();
        var output = new Pipe();
        var encoder = new FlacEncoder(
            output, Cd, new EncoderOptions { Cancellation = stop.Token, Live = true });
        output.Used = stop.Cancel;
        Assert(Throws<OperationCanceledException>("", () => encoder.Write(Audio, 0, Audio.Length))
               .CancellationToken == stop.Token);
        encoder.Dispose();
        Assert(Decode(new Pipe(output.ToArray())).Length == 2 * 4096);

        stop = new CancellationTokenSource();
        encoder = new FlacEncoder(new Pipe(), Cd, new EncoderOptions { Cancellation = stop.Token });
        stop.Cancel();
        Throws<OperationCanceledException>("", encoder.Dispose);

        stop = new CancellationTokenSource();
        var input = new Pipe(Encode());
        using (var decoder = new FlacDecoder(
                   input, new DecoderOptions { Cancellation = stop.Token })) {
            input.Used = stop.Cancel;
            Throws<OperationCanceledException>(
                "", () => decoder.Read(new int[Audio.Length], 0, Audio.Length));
        }
    }

    public static void TheCallersOwnExceptionsComeBack()
    {
        byte[] flac = Encode();
        foreach (int limit in new[] { 0, 10, 12 }) {
            int uses = 0;
            Action fail = () => {
                if (uses++ >= limit)
                    throw new TimeoutException("mine");
            };
            Throws<TimeoutException>("mine", () => Encode(null, new Pipe { Used = fail }));
            uses = 0;
            Throws<TimeoutException>("mine", () => Decode(new Pipe(flac) { Used = fail }));
        }
        var listener = new Listener { Told = progress => throw new TimeoutException("mine") };
        Throws<TimeoutException>("mine", () => Encode(new EncoderOptions { Progress = listener }));
    }

    public static void DamageIsThrownOrWarnedOf()
    {
        byte[] flac = Encode();
        Throws<FlacException>("FLAC", () => Decode(new Pipe(new byte[100])));
        Throws<FlacException>("", () => Decode(new Pipe(flac.Take(flac.Length - 9).ToArray())));
        flac[30] ^= 1;
        Assert(Throws<FlacException>("MD5", () => Decode(new Pipe(flac))).Status ==
               FlacStatus.Input);
        using (var decoder = new FlacDecoder(new Pipe(flac)))
            Throws<FlacException>("MD5", () => decoder.Read(new int[2 * Length], 0, 2 * Length));
        flac[30] ^= 1;
        flac[flac.Length / 2] ^= 1;
        using (var decoder = new FlacDecoder(new Pipe(flac))) {
            var rest = new int[2 * Length];
            Assert(Throws<FlacException>("", () => decoder.Read(rest, 0, rest.Length)).IsDamage);
            long good = decoder.NextGoodSample;
            Assert(good == decoder.Position + 4096);
            decoder.Position = good;
            int count = decoder.Read(rest, 0, rest.Length);
            Assert(rest.Take(count).SequenceEqual(Audio.Skip(2 * (int)good)));
        }

        int warnings = 0;
        Action<string> warn = text => throw new Exception($"warning {++warnings}: {text}");
        var context = new FlacContext(warning: warn);
        var options = new DecoderOptions { Context = context, ThroughErrors = true };
        using (var decoder = new FlacDecoder(new Pipe(flac), options)) {
            context.Dispose();
            GC.Collect();
            GC.WaitForPendingFinalizers();
            Assert(decoder.Read(new int[2 * Length], 0, 2 * Length) == 2 * Length && warnings > 0);
        }
    }

    public static void MistakesAreRefused()
    {
        Throws<ArgumentException>("9", () => new FlacEncoder(new Pipe(), new AudioFormat(1, 9, 8)));
        Throws<ArgumentException>("12", () => Encode(new EncoderOptions { Level = 12 }));
        Throws<ArgumentException>("", () => new FlacContext(threads: 0));
        foreach (int total in new[] { Length - 1, Length + 1 })
            Throws<ArgumentException>(
                $"{total}", () => Encode(new EncoderOptions { TotalSamples = total }));
        foreach (string value in new[] { "cut\0short", "\ud800" })
            Throws<ArgumentException>(
                "", () => Encode(new EncoderOptions { Tags = { { "A", value } } }));

        var encoder = new FlacEncoder(new Pipe(), Cd);
        Throws<ArgumentException>("multiple of 2", () => encoder.Write(Audio, 0, 3));
        Throws<ArgumentOutOfRangeException>("", () => encoder.Write(Audio, 2, int.MaxValue - 1));
        Throws<FlacException>("within a sample", () => encoder.CopyFrom(new Pipe(new byte[7])));
        Throws<ArgumentException>("", () => encoder.Write(new[] { 0, 32768 }, 0, 2));
        encoder.Dispose();
        encoder.Dispose();
        Throws<ObjectDisposedException>("", encoder.Flush);

        var decoder = new FlacDecoder(new Pipe(Encode())) { Position = 40000 };
        Throws<ArgumentException>("", () => decoder.Position = 0);
        Throws<ArgumentException>("", () => decoder.Position = Length + 1);
        decoder.Dispose();
        Throws<ObjectDisposedException>("", () => decoder.CopyTo(new Pipe()));

        var context = new FlacContext();
        context.Dispose();
        Throws<ObjectDisposedException>("", () => Encode(new EncoderOptions { Context = context }));
    }

    public static void HandlesSurviveTheCollectorAndThreads()
    {
        byte[] expected = Encode();
        var context = new FlacContext(FlacBackend.Cpu, threads: 2);
        var options = new EncoderOptions { Context = context };
        Parallel.For(0, 8, i => Assert(Encode(options).SequenceEqual(expected)));

        var output = new Pipe { Used = GC.Collect };
        using (var encoder = new FlacEncoder(output, Cd, options)) {
            for (int i = 0; i < 8; i++)
                new FlacEncoder(new Pipe(), Cd, options).Write(Audio, 0, Audio.Length);
            context.Dispose();
            GC.Collect();
            GC.WaitForPendingFinalizers();
            encoder.Write(Audio, 0, Audio.Length);
        }
        Assert(Decode(new Pipe(output.ToArray())).SequenceEqual(Audio));
    }

    public static void ARequiredGpuWorksOrThrows()
    {
        if (FlacContext.GetDevices().Count == 0)
            Assert(Throws<FlacException>("", () => new FlacContext(FlacBackend.Cuda)).Status ==
                   FlacStatus.Device);
        else
            using (var context = new FlacContext(FlacBackend.Cuda))
                Assert(Encode(new EncoderOptions { Context = context }).SequenceEqual(Encode()));
    }
}
