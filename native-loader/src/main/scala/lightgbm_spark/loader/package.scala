package lightgbm_spark

package object loader {

  /** `scala.util.Using.resource`, which Scala 2.12 lacks. */
  private[lightgbm_spark] def closing[R <: AutoCloseable, A](resource: R)(body: R => A): A =
    try body(resource)
    finally resource.close()
}
