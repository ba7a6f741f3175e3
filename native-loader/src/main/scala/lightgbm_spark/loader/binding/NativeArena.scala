package lightgbm_spark.loader.binding

import scala.collection.mutable

import com.sun.jna.{Native, Pointer}

/** Owns native memory, and frees it on close rather than whenever the collector runs. */
private[loader] final class NativeArena extends AutoCloseable {
  private val owned = mutable.ArrayBuffer.empty[Pointer]

  def allocate(bytes: Long): Pointer = (owned += NativeArena.malloc(bytes)).last

  override def close(): Unit = owned.foreach(memory => Native.free(Pointer.nativeValue(memory)))
}

private[loader] object NativeArena {
  def malloc(bytes: Long): Pointer = {
    val address = Native.malloc(math.max(bytes, 1L))
    if (address == 0) throw new NativeError(s"Could not allocate $bytes bytes of native memory.")
    new Pointer(address)
  }
}
