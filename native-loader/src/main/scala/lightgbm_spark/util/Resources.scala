package lightgbm_spark.util

/** Closes resources in reverse order, like `scala.util.Using.Manager`, which Scala 2.12 lacks. */
private[lightgbm_spark] final class Resources extends AutoCloseable {
  private var open = List.empty[AutoCloseable]

  def add[R <: AutoCloseable](resource: R): R = {
    open ::= resource
    resource
  }

  override def close(): Unit = open.headOption.foreach { last =>
    open = open.tail
    closing(this)(_ => last.close())
  }
}
