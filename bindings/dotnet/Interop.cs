// What crosses between C and .NET: handles, failures, arrays and text.
using System;
using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;
using System.Text;
using System.Threading;
using static Cuflac.Native;

namespace Cuflac
{
    abstract class Handle : SafeHandle
    {
        protected Handle() : base(IntPtr.Zero, true) { }

        public override bool IsInvalid => handle == IntPtr.Zero;

        protected abstract IntPtr Message { get; }
        protected virtual bool IsDamage => false;

        public virtual void Check(FlacStatus status)
        {
            if (status == FlacStatus.Ok)
                return;
            if (status == FlacStatus.Memory)
                throw new OutOfMemoryException();
            string message = Utf8.Read(Message);
            if (status == FlacStatus.Argument)
                throw new ArgumentException(message);
            if (status == FlacStatus.State)
                throw new InvalidOperationException(message);
            throw new FlacException(status, message, IsDamage);
        }
    }

    sealed class ContextHandle : Handle
    {
        // The context's threads may call this until it ends, whatever the collector can reach.
        public GCHandle WarningCallback;

        protected override IntPtr Message => cuflac_context_message(this);

        protected override bool ReleaseHandle()
        {
            cuflac_context_free(handle);
            if (WarningCallback.IsAllocated)
                WarningCallback.Free();
            return true;
        }
    }

    // An encoder or a decoder. It has callbacks, and keeps its context from ending.
    abstract class CoderHandle : Handle
    {
        ContextHandle context;
        ExceptionDispatchInfo callbackFailure;

        public CancellationToken Cancellation { get; private set; }

        public void Attach(ContextHandle owner, CancellationToken cancellation)
        {
            bool added = false;
            owner.DangerousAddRef(ref added);
            context = owner;
            Cancellation = cancellation;
        }

        // Runs the body of a callback. An exception must not unwind through C, so Check throws it.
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

        public override void Check(FlacStatus status)
        {
            if (status == FlacStatus.Callback || status == FlacStatus.Cancelled)
                callbackFailure?.Throw();
            base.Check(status);
        }

        // After a call that returns no status, and leaves a message only if it fails.
        public void CheckMessage()
        {
            if (Utf8.Read(Message) != "")
                Check(callbackFailure != null ? FlacStatus.Callback : FlacStatus.Input);
        }

        protected abstract void Free();

        protected override bool ReleaseHandle()
        {
            Free();
            context?.DangerousRelease();
            return true;
        }
    }

    sealed class EncoderHandle : CoderHandle
    {
        protected override IntPtr Message => cuflac_encoder_message(this);
        protected override void Free() => cuflac_encoder_free(handle);
    }

    sealed class DecoderHandle : CoderHandle
    {
        protected override IntPtr Message => cuflac_decoder_message(this);
        protected override bool IsDamage => cuflac_decoder_cause(this) == CauseDamagedFlac;
        protected override void Free() => cuflac_decoder_free(handle);
    }

    // A checked part of an array, which stays at its address until this is disposed.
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
                throw new ArgumentOutOfRangeException(nameof(count), "it leaves the array");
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
