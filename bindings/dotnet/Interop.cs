// What crosses between C and .NET: handles, failures, arrays and text.
using System;
using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;
using System.Text;
using System.Threading;
using static Cuflac.Native;

namespace Cuflac
{
    // A context, an encoder or a decoder. The library itself keeps a context until the last of its
    // encoders and decoders is freed.
    abstract class Handle : SafeHandle
    {
        // The context's threads may call this delegate until the last handle that uses it is freed.
        GCHandle warningCallback;
        ExceptionDispatchInfo callbackFailure;

        // These run only within calls on the handle, which keep them from being collected.
        public Delegate[] Callbacks;
        public CancellationToken Cancellation;

        protected Handle() : base(IntPtr.Zero, true) { }

        public override bool IsInvalid => handle == IntPtr.Zero;

        public Warning WarningCallback {
            get => warningCallback.IsAllocated ? (Warning)warningCallback.Target : null;
            set => warningCallback = GCHandle.Alloc(value);
        }

        protected abstract IntPtr Message { get; }
        protected virtual bool IsDamage => false;
        protected abstract void Free();

        protected override bool ReleaseHandle()
        {
            Free();
            if (warningCallback.IsAllocated)
                warningCallback.Free();
            return true;
        }

        // Runs the body of a callback. An exception must not unwind through C, so it is kept for
        // Check to throw.
        public int Guard(Action body)
        {
            try {
                Cancellation.ThrowIfCancellationRequested();
                body();
                return 0;
            } catch (Exception exception) {
                callbackFailure = ExceptionDispatchInfo.Capture(exception);
                return 1;
            }
        }

        public void Check(FlacStatus status)
        {
            if (status == FlacStatus.Ok)
                return;
            if (status == FlacStatus.Callback || status == FlacStatus.Cancelled)
                callbackFailure?.Throw();
            if (status == FlacStatus.Memory)
                throw new OutOfMemoryException();
            string message = Utf8.Read(Message);
            if (status == FlacStatus.Argument)
                throw new ArgumentException(message);
            if (status == FlacStatus.State)
                throw new InvalidOperationException(message);
            throw new FlacException(status, message, IsDamage);
        }

        // Checks a call that returns no status, and leaves a message only if it fails.
        public void CheckMessage()
        {
            if (Utf8.Read(Message) != "")
                Check(callbackFailure != null ? FlacStatus.Callback : FlacStatus.Input);
        }

        // Makes a call that reads or writes, unless the work has been cancelled.
        public void Call(Func<FlacStatus> function)
        {
            Cancellation.ThrowIfCancellationRequested();
            Check(function());
        }
    }

    sealed class ContextHandle : Handle
    {
        protected override IntPtr Message => cuflac_context_message(this);
        protected override void Free() => cuflac_context_free(handle);
    }

    sealed class EncoderHandle : Handle
    {
        protected override IntPtr Message => cuflac_encoder_message(this);
        protected override void Free() => cuflac_encoder_free(handle);
    }

    sealed class DecoderHandle : Handle
    {
        protected override IntPtr Message => cuflac_decoder_message(this);
        protected override bool IsDamage => cuflac_decoder_cause(this) == CauseDamagedFlac;
        protected override void Free() => cuflac_decoder_free(handle);
    }

    // A range of an array, checked and pinned at its address until this is disposed.
    sealed class PinnedSamples : IDisposable
    {
        GCHandle pin;

        public IntPtr Address { get; }
        public UIntPtr Samples { get; } // per channel

        // `stride` counts the elements that hold one sample of every channel.
        public PinnedSamples(Array buffer, int offset, int count, int stride)
        {
            if (buffer == null)
                throw new ArgumentNullException(nameof(buffer));
            if (offset < 0 || count < 0 || count > buffer.Length - offset)
                throw new ArgumentOutOfRangeException(nameof(count), "it goes beyond the array");
            if (count % stride != 0)
                throw new ArgumentException(
                    $"{count} is not a multiple of {stride}, one sample of every channel");
            pin = GCHandle.Alloc(buffer, GCHandleType.Pinned);
            Address = Marshal.UnsafeAddrOfPinnedArrayElement(buffer, offset);
            Samples = (UIntPtr)(count / stride);
        }

        public void Dispose() => pin.Free();
    }

    // .NET Standard 2.0 cannot marshal UTF-8 by itself.
    static class Utf8
    {
        static readonly Encoding Strict = new UTF8Encoding(false, throwOnInvalidBytes: true);

        public static byte[] Terminated(string text)
        {
            if (text?.IndexOf('\0') >= 0)
                throw new ArgumentException("text in a FLAC file cannot hold a null character");
            return text == null ? null : Strict.GetBytes(text + '\0');
        }

        public static string Read(IntPtr text)
        {
            int length = 0;
            while (Marshal.ReadByte(text, length) != 0)
                length++;
            var bytes = new byte[length];
            Marshal.Copy(text, bytes, 0, length);
            return Encoding.UTF8.GetString(bytes);
        }
    }
}
