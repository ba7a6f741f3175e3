package lightgbm_spark.util

import java.io._
import java.nio.charset.StandardCharsets.UTF_8
import java.util.{Arrays, Collections, WeakHashMap}

import scala.collection.mutable
import scala.ref.WeakReference

import org.apache.spark.{SparkConf, SparkContext}
import org.apache.spark.serializer.JavaSerializer

/**
 * Runs Spark's Java serializer with our own class loader. Spark reads results and broadcasts with a
 * loader that lacks the jars of a Connect client, so our objects travel in them as bytes.
 *
 * The bytes come in chunks, because the heap may have no room for a large model in one more array.
 */
private[lightgbm_spark] object Serialization {
  type Chunks = Array[Array[Byte]]

  private val ChunkBytes = 1 << 18
  private val serializer =
    new JavaSerializer(new SparkConf(false)).setDefaultClassLoader(getClass.getClassLoader)

  def serialize(value: Any): Chunks = {
    val chunks = mutable.ArrayBuffer.empty[Array[Byte]]
    write(value)(chunks += _)
    chunks.toArray
  }

  /** Serializes a value, and passes each chunk to `take` once it is full. No chunk is empty. */
  def write(value: Any)(take: Array[Byte] => Unit): Unit = {
    val chunk = new ByteArrayOutputStream {
      override def write(bytes: Array[Byte], from: Int, length: Int): Unit = {
        super.write(bytes, from, length)
        if (size >= ChunkBytes) close()
      }
      override def close(): Unit = if (size > 0) {
        take(toByteArray)
        reset()
      }
    }
    closing(serializer.newInstance().serializeStream(chunk))(_.writeObject(value))
  }

  /** Call this only for bytes from Spark's tasks or from an authenticated link. */
  def deserialize[A](chunks: Chunks): A = {
    val streams = Arrays.asList[InputStream](chunks.map(new ByteArrayInputStream(_)): _*)
    val in = new SequenceInputStream(Collections.enumeration(streams))
    closing(serializer.newInstance().deserializeStream(in))(_.readObject[Any]()).asInstanceOf[A]
  }
}

/** Holds a long text as bytes, since Java makes three copies when it deserializes a string. */
private[lightgbm_spark] final class Utf8Text(val bytes: Array[Byte]) extends Serializable {
  def this(text: String) = this(text.getBytes(UTF_8))

  def text: String = new String(bytes, UTF_8)
}

/** Broadcasts a value through [[Serialization]]. The tasks of one JVM deserialize it only once. */
private[lightgbm_spark] final class SharedValue[A <: AnyRef](
    context: SparkContext,
    @transient private val original: A)
    extends Serializable {
  private val chunks = context.broadcast(Serialization.serialize(original))

  @transient lazy val value: A =
    if (original != null) original else SharedValue.openOnce(chunks.value).asInstanceOf[A]

  def destroy(): Unit = chunks.destroy()
}

private object SharedValue {
  // This caches each value by the identity of its chunks, for as long as a task holds the value.
  private val opened = new WeakHashMap[Serialization.Chunks, WeakReference[AnyRef]]

  private def openOnce(chunks: Serialization.Chunks): AnyRef = synchronized {
    Option(opened.get(chunks)).flatMap(_.get).getOrElse {
      val value = Serialization.deserialize[AnyRef](chunks)
      opened.put(chunks, WeakReference(value))
      value
    }
  }
}
