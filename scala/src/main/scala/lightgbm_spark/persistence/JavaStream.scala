package lightgbm_spark.persistence

import java.io.ObjectStreamConstants._
import java.nio.{BufferUnderflowException, ByteBuffer}

import scala.collection.mutable

import lightgbm_spark.util.refuse

/**
 * Reads Java's serialization format as plain data: no class is loaded, and no code of the stream's
 * choosing runs. It knows objects with fields, strings and nulls, and refuses all else.
 */
private[persistence] final class JavaStream private (in: ByteBuffer, what: String) {
  import JavaStream._

  private val handles = mutable.ArrayBuffer.empty[Any]

  private def content(depth: Int): Any = {
    demand(depth < MaxDepth, "it is nested too deeply")
    in.get() match {
      case TC_NULL => null
      case TC_REFERENCE =>
        handles.lift(in.getInt() - baseWireHandle).getOrElse(fail("a reference leads nowhere"))
      case TC_STRING => remembered(name())
      case TC_LONGSTRING => remembered(text(in.getLong()))
      case TC_CLASS =>
        description(depth).map(own => remembered(own.name)).getOrElse(fail("a class has no name"))
      case TC_CLASSDESC =>
        val className = name()
        in.getLong() // serialVersionUID
        remembered {
          demand(in.get() == SC_SERIALIZABLE, s"$className writes itself")
          val fields = Vector.fill(in.getShort() & 0xffff) {
            val (kind, field) = (in.get().toChar, name())
            if (kind == 'L' || kind == '[') content(depth + 1)
            field -> kind
          }
          demand(in.get() == TC_ENDBLOCKDATA, s"$className has annotations")
          val all = description(depth).fold(fields)(_.fields ++ fields)
          demand(all.size <= MaxFields, s"$className has ${all.size} fields")
          new Description(className, all)
        }
      case TC_OBJECT =>
        val own = description(depth).getOrElse(fail("an object has no class"))
        remembered(
          new Instance(
            own.name,
            own.fields.map { case (field, kind) => field -> value(kind, depth) }.toMap))
      case tag => fail(s"it has an element of kind ${tag & 0xff}")
    }
  }

  private def description(depth: Int): Option[Description] = Option(content(depth + 1)).map {
    case found: Description => found
    case _ => fail("a class is not described")
  }

  private def value(kind: Char, depth: Int): Any = kind match {
    case 'B' | 'Z' => in.get()
    case 'C' | 'S' => in.getShort()
    case 'I' => in.getInt()
    case 'J' => in.getLong()
    case 'F' => in.getFloat()
    case 'D' => in.getDouble()
    case 'L' | '[' => content(depth + 1)
    case _ => fail("a field has no known type")
  }

  /** Numbers an element before reading those within it. A reference to itself reads as null. */
  private def remembered[A](read: => A): A = {
    val at = handles.size
    handles += null
    val element = read
    handles(at) = element
    element
  }

  private def name(): String = text(in.getShort() & 0xffffL)

  /** Decodes Java's modified UTF-8, which has a sequence of up to three bytes for each char. */
  private def text(length: Long): String = {
    demand(length >= 0 && length <= in.remaining, "it is cut off")
    val (end, chars) = (in.position() + length.toInt, new java.lang.StringBuilder(length.toInt))
    def more = in.get() & 0x3f
    while (in.position() < end) {
      val first = in.get() & 0xff
      val char =
        if (first < 0x80) first
        else if (first < 0xe0) (first & 0x1f) << 6 | more
        else (first & 0x0f) << 12 | more << 6 | more
      chars.append(char.toChar)
    }
    chars.toString
  }

  private def root: Any =
    try {
      demand(
        in.getShort() == STREAM_MAGIC && in.getShort() == STREAM_VERSION,
        "it is no Java stream")
      content(0)
    } catch { case _: BufferUnderflowException => fail("it is cut off") }

  private def demand(condition: Boolean, otherwise: => String): Unit =
    if (!condition) fail(otherwise)

  private def fail(reason: String): Nothing = refuse(s"$what cannot be read: $reason.")
}

private[persistence] object JavaStream {
  private val MaxDepth = 32
  private val MaxFields = 1000

  final class Instance(val className: String, val fields: Map[String, Any])

  /** A class in the stream. `fields` has each name and type letter, inherited fields first. */
  private final class Description(val name: String, val fields: Vector[(String, Char)])

  def read(bytes: Array[Byte], what: String): Any =
    new JavaStream(ByteBuffer.wrap(bytes), what).root
}
