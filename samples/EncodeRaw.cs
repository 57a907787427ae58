// Encodes raw 16-bit stereo at 44.1 kHz to any .NET Stream, through P/Invoke.
//
//     mcs EncodeRaw.cs
//     mono EncodeRaw.exe in.raw out.flac
using System;
using System.IO;
using System.Runtime.InteropServices;

sealed class FlacWriter : IDisposable
{
    const string Library = "libcuflac.so.1";
    const int S16 = 2; // from cuflac.h

    delegate int Write(IntPtr user, IntPtr data, UIntPtr size, int kind, uint samples);
    delegate int Seek(IntPtr user, ulong offset);

    [DllImport(Library)] static extern int cuflac_encoder_new(IntPtr context, out IntPtr encoder);
    [DllImport(Library)] static extern void cuflac_encoder_free(IntPtr encoder);
    [DllImport(Library)] static extern IntPtr cuflac_encoder_message(IntPtr encoder);
    [DllImport(Library)] static extern int cuflac_encoder_finish(IntPtr encoder);
    [DllImport(Library)] static extern int cuflac_encoder_add_tag(IntPtr encoder,
        [MarshalAs(UnmanagedType.LPUTF8Str)] string name,
        [MarshalAs(UnmanagedType.LPUTF8Str)] string value);
    [DllImport(Library)] static extern int cuflac_encoder_start(IntPtr encoder,
        Write write, Seek seek, IntPtr tell, IntPtr user);
    [DllImport(Library)] static extern int cuflac_encoder_push(IntPtr encoder,
        byte[] interleaved, int type, UIntPtr samples);

    // Fields keep the delegates from the garbage collector while the library may call them.
    Write write;
    Seek seek;
    IntPtr encoder;
    Exception callbackFailure;

    public FlacWriter()
    {
        if (cuflac_encoder_new(IntPtr.Zero, out encoder) != 0)
            throw new OutOfMemoryException();
    }

    public void AddTag(string name, string value) =>
        Check(cuflac_encoder_add_tag(encoder, name, value));

    public void Start(Stream output)
    {
        long origin = output.CanSeek ? output.Position : 0;
        write = (user, data, size, kind, samples) => Guard(() => {
            var bytes = new byte[(int)size];
            Marshal.Copy(data, bytes, 0, bytes.Length);
            output.Write(bytes, 0, bytes.Length);
        });
        seek = (user, offset) => Guard(() => output.Position = origin + (long)offset);
        Check(cuflac_encoder_start(encoder, write, output.CanSeek ? seek : null,
                                   IntPtr.Zero, IntPtr.Zero));
    }

    public void Push(byte[] pcm)
    {
        if (pcm.Length % 4 != 0)
            throw new ArgumentException("the audio ends within a sample");
        Check(cuflac_encoder_push(encoder, pcm, S16, (UIntPtr)(pcm.Length / 4)));
    }

    public void Finish() => Check(cuflac_encoder_finish(encoder));

    public void Dispose()
    {
        cuflac_encoder_free(encoder);
        encoder = IntPtr.Zero;
    }

    // An exception must not unwind through C.
    int Guard(Action action)
    {
        try {
            action();
            return 0;
        } catch (Exception exception) {
            callbackFailure = exception;
            return 1;
        }
    }

    void Check(int status)
    {
        if (status != 0)
            throw new IOException(Marshal.PtrToStringAnsi(cuflac_encoder_message(encoder)),
                                  callbackFailure);
    }

    static void Main(string[] args)
    {
        using (var input = new BinaryReader(File.OpenRead(args[0])))
        using (var output = File.Create(args[1]))
        using (var flac = new FlacWriter()) {
            flac.AddTag("TITLE", Path.GetFileNameWithoutExtension(args[0]));
            flac.Start(output);
            for (byte[] pcm; (pcm = input.ReadBytes(1 << 18)).Length > 0;)
                flac.Push(pcm);
            flac.Finish();
        }
    }
}
