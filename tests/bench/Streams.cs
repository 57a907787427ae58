// Converts between raw CD audio and FLAC from .NET, at level 5 and without verifying. It uses
// either Cuflac.dll or, as .NET programs otherwise do, pipes to a flac process.
//
// Usage: Streams.exe cuflac|flac encode|decode INPUT OUTPUT
using System;
using System.Diagnostics;
using System.IO;
using System.Threading.Tasks;
using Cuflac;

static class Streams
{
    static int Main(string[] arguments)
    {
        bool encodes = arguments[1] == "encode";
        using (Stream input = File.OpenRead(arguments[2]), output = File.Create(arguments[3])) {
            if (arguments[0] == "flac")
                return RunFlac(encodes, input, output);
            if (encodes) {
                var options = new EncoderOptions { Level = 5, Verify = false };
                var cd = new AudioFormat(44100, 2, 16);
                using (var encoder = new FlacEncoder(output, cd, options))
                    encoder.CopyFrom(input);
            } else {
                using (var decoder = new FlacDecoder(input))
                    decoder.CopyTo(output);
            }
        }
        return 0;
    }

    static int RunFlac(bool encodes, Stream input, Stream output)
    {
        string options = "--totally-silent --force-raw-format --endian=little --sign=signed -c - ";
        options += encodes
            ? $"-5 -j{Environment.ProcessorCount} --channels=2 --bps=16 --sample-rate=44100"
            : "-d";
        Process flac = Process.Start(new ProcessStartInfo("flac", options) {
            RedirectStandardInput = true, RedirectStandardOutput = true, UseShellExecute = false
        });
        Task.Run(() => {
            using (Stream pipe = flac.StandardInput.BaseStream)
                input.CopyTo(pipe);
        });
        flac.StandardOutput.BaseStream.CopyTo(output);
        flac.WaitForExit();
        return flac.ExitCode;
    }
}
