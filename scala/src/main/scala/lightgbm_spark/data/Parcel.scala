package lightgbm_spark.data

import java.io._
import java.nio.charset.StandardCharsets.UTF_8
import java.util.{Collections, WeakHashMap}

import scala.collection.mutable
import scala.ref.WeakReference

import lightgbm_spark.loader.closing
import org.apache.spark.SparkContext

/**
 * An object of ours as bytes. Spark reads results, broadcasts and shuffles with a class loader that
 * does not know the jars which a Connect client has uploaded, so those hold no class of ours.
 *
 * The bytes are in small pieces, since a heap may have no room for one more copy of a large model
 * in one array, let alone for an array that grows by doubling.
 */
private[lightgbm_spark] object Parcel {
  type Pieces = Array[Array[Byte]]

  private val PieceBytes = 1 << 18

  def of(value: Any): Pieces = {
    val pieces = mutable.ArrayBuffer.empty[Array[Byte]]
    write(value)(pieces += _)
    pieces.toArray
  }

  /** Hands over each piece as soon as it is full. None is empty. */
  def write(value: Any)(take: Array[Byte] => Unit): Unit = {
    val piece = new ByteArrayOutputStream {
      override def write(bytes: Array[Byte], from: Int, length: Int): Unit = {
        super.write(bytes, from, length)
        if (size >= PieceBytes) close()
      }
      override def close(): Unit = if (size > 0) {
        take(toByteArray)
        reset()
      }
    }
    closing(new ObjectOutputStream(piece))(_.writeObject(value))
  }

  /** Only for bytes from Spark's tasks, or from a link that has proven the secret. */
  def open[A](pieces: Pieces): A = {
    val streams = java.util.Arrays.asList[InputStream](pieces.map(new ByteArrayInputStream(_)): _*)
    val in = new ObjectInputStream(new SequenceInputStream(Collections.enumeration(streams))) {
      // Within a Scala collection, the default would ask Scala's loader for our classes.
      override def resolveClass(described: ObjectStreamClass): Class[_] =
        try Class.forName(described.getName, false, getClass.getClassLoader)
        catch {
          case _: ClassNotFoundException => // Such as an exception of the user's delegate.
            Class.forName(described.getName, false, Thread.currentThread.getContextClassLoader)
        }
    }
    closing(in)(_.readObject().asInstanceOf[A])
  }
}

/** A long text as bytes. Java would read a string from a [[Parcel]] through three copies. */
private[lightgbm_spark] final class PackedText(val bytes: Array[Byte]) extends Serializable {
  def this(text: String) = this(text.getBytes(UTF_8))

  def text: String = new String(bytes, UTF_8)
}

/** A broadcast of a [[Parcel]], which the tasks of a JVM open once. */
private[lightgbm_spark] final class Shared[A <: AnyRef](
    context: SparkContext,
    @transient private val original: A)
    extends Serializable {
  private val pieces = context.broadcast(Parcel.of(original))

  @transient lazy val value: A =
    if (original != null) original else Shared.openOnce(pieces.value).asInstanceOf[A]

  def destroy(): Unit = pieces.destroy()
}

private object Shared {
  // By the identity of the pieces, for as long as a task holds the value.
  private val opened = new WeakHashMap[Parcel.Pieces, WeakReference[AnyRef]]

  private def openOnce(pieces: Parcel.Pieces): AnyRef = synchronized {
    Option(opened.get(pieces)).flatMap(_.get).getOrElse {
      val value = Parcel.open[AnyRef](pieces)
      opened.put(pieces, WeakReference(value))
      value
    }
  }
}
