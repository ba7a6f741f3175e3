package lightgbm_spark.loader

import scala.collection.mutable

import com.sun.jna.{Native, Pointer}

/** Owns native memory, and frees it on close rather than whenever the collector runs. */
private[loader] final class NativeArena extends AutoCloseable {
  private val addresses = mutable.ArrayBuffer.empty[Long]

  def allocate(bytes: Long): Pointer = {
    val address = Native.malloc(math.max(bytes, 1L))
    if (address == 0) throw new NativeError(s"Could not allocate $bytes bytes of native memory.")
    addresses += address
    new Pointer(address)
  }

  override def close(): Unit = {
    addresses.foreach(Native.free)
    addresses.clear()
  }
}
