// The threads and the GPU that streams share, and the list of GPUs.
using System;
using System.Collections.Generic;
using System.Text;
using static Cuflac.Native;

namespace Cuflac
{
    /// <summary>Auto is the CPU, joined by the GPU when the work is long enough.</summary>
    public enum FlacBackend { Auto, Cuda, Cpu }

    public sealed class FlacDevice
    {
        public int Number { get; internal set; }
        public string Name { get; internal set; }
        public long MemoryBytes { get; internal set; }
    }

    /// <summary>
    /// Serves any number of encoders and decoders, on any threads. They may outlive it.
    /// </summary>
    public sealed class FlacContext : IDisposable
    {
        internal readonly ContextHandle Handle;

        /// <param name="backend">Cuda throws a FlacException if the GPU is unusable.</param>
        /// <param name="threads">By default, one for each usable core.</param>
        /// <param name="device">The number of a GPU.</param>
        /// <param name="warning">
        /// Is given problems that do not stop the work, such as a GPU that failed. It runs on any
        /// thread, and must not use this library. What it throws is ignored.
        /// </param>
        public FlacContext(FlacBackend backend = FlacBackend.Auto, int? threads = null,
                           int device = 0, Action<string> warning = null)
        {
            if (cuflac_context_new(out Handle) != FlacStatus.Ok)
                throw new OutOfMemoryException();
            try {
                Handle.Check(cuflac_context_set(Handle, Setting.ContextBackend, (long)backend));
                Handle.Check(cuflac_context_set(Handle, Setting.ContextDevice, device));
                if (threads is int count)
                    Handle.Check(cuflac_context_set(Handle, Setting.ContextThreads, count));
                if (warning != null)
                    SendWarningsTo(warning);
                if (backend == FlacBackend.Cuda)
                    Handle.Check(cuflac_context_start(Handle));
            } catch {
                Handle.Dispose();
                throw;
            }
        }

        /// <summary>The GPUs, of which there are none without NVIDIA's driver.</summary>
        public static IReadOnlyList<FlacDevice> GetDevices()
        {
            using (var context = new FlacContext()) {
                cuflac_device_count(context.Handle, out int count); // 0 after a failure
                var devices = new FlacDevice[count];
                for (int number = 0; number < count; number++)
                    devices[number] = context.Describe(number);
                return devices;
            }
        }

        public void Dispose() => Handle.Dispose();

        FlacDevice Describe(int number)
        {
            var name = new byte[256];
            Handle.Check(cuflac_device_name(Handle, number, name, (UIntPtr)name.Length));
            Handle.Check(cuflac_device_get(Handle, number, DeviceMemory, out long memory));
            string text = Encoding.UTF8.GetString(name).Split('\0')[0];
            return new FlacDevice { Number = number, Name = text, MemoryBytes = memory };
        }

        void SendWarningsTo(Action<string> listener)
        {
            Handle.WarningCallback = (user, message) => {
                try {
                    listener(Utf8.Read(message));
                } catch (Exception) {
                    // It must not unwind through C, and there may be no call to throw it from.
                }
            };
            Handle.Check(
                cuflac_context_set_warning_callback(Handle, Handle.WarningCallback, IntPtr.Zero));
        }
    }
}
