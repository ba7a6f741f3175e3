package lightgbm_spark.data.block

import java.nio.{Buffer, ByteBuffer, ByteOrder}

/**
 * Packs blocks into byte arrays for Spark's cache and shuffles. Spark knows an array's size at once
 * and writes each by itself, whereas Java's object streams hold on to a hundred other objects.
 */
private[data] object ByteCodec {
  def littleEndian(bytes: Array[Byte]): ByteBuffer =
    ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN)

  def pack(write: Writer => Unit): Array[Byte] = {
    val writer = new Writer
    write(writer)
    writer.result
  }

  final class Writer private[ByteCodec] {
    private var fields = Vector.empty[(Int, ByteBuffer => Any)]
    private var size = 0

    def flag(value: Boolean): Unit = int(if (value) 1 else 0)
    def int(value: Int): Unit = add(4)(_.putInt(value))
    def long(value: Long): Unit = add(8)(_.putLong(value))
    def ints(values: Array[Int]): Unit = array(values.length, 4)(_.asIntBuffer.put(values))
    def longs(values: Array[Long]): Unit = array(values.length, 8)(_.asLongBuffer.put(values))
    def floats(values: Array[Float]): Unit = array(values.length, 4)(_.asFloatBuffer.put(values))
    def doubles(values: Array[Double]): Unit = array(values.length, 8)(_.asDoubleBuffer.put(values))

    def bytes(values: Array[Byte], from: Int, until: Int): Unit =
      array(until - from, 1)(_.put(values, from, until - from))

    /** `fill` gets the buffer, and the position at which its `count` bytes start. */
    def bytes(count: Int)(fill: (ByteBuffer, Int) => Unit): Unit =
      array(count, 1)(buffer => fill(buffer, buffer.position()))

    private def array(count: Int, each: Int)(put: ByteBuffer => Any): Unit = {
      int(count)
      add(Math.multiplyExact(count, each))(put)
    }

    private def add(length: Int)(put: ByteBuffer => Any): Unit = {
      fields :+= size -> put
      size = Math.addExact(size, length)
    }

    private[ByteCodec] def result: Array[Byte] = {
      val buffer = littleEndian(new Array[Byte](size))
      for ((start, put) <- fields) put(seek(buffer, start))
      buffer.array
    }
  }

  final class Reader(val all: Array[Byte]) {
    private val buffer = littleEndian(all)
    private var at = 0

    def flag(): Boolean = int() != 0
    def int(): Int = buffer.getInt(take(4))
    def long(): Long = buffer.getLong(take(8))
    def ints(): Array[Int] = filled(new Array[Int](int()), 4)(_.asIntBuffer.get(_))
    def longs(): Array[Long] = filled(new Array[Long](int()), 8)(_.asLongBuffer.get(_))
    def floats(): Array[Float] = filled(new Array[Float](int()), 4)(_.asFloatBuffer.get(_))
    def doubles(): Array[Double] = filled(new Array[Double](int()), 8)(_.asDoubleBuffer.get(_))

    /** Returns the range of a byte array in `all`, to avoid copying most of a block. */
    def bytes(): Range = {
      val count = int()
      take(count) until at
    }

    private def filled[A](values: Array[A], each: Int)(get: (ByteBuffer, Array[A]) => Any) = {
      get(seek(buffer, take(values.length * each)), values)
      values
    }

    private def take(length: Int): Int = {
      at += length
      at - length
    }
  }

  def seek(buffer: ByteBuffer, position: Int): ByteBuffer = {
    (buffer: Buffer).position(position)
    buffer
  }
}
