package lightgbm_spark

package object loader {

  /** `scala.util.Using.resource`, which Scala 2.12 lacks. The first failure is the one thrown. */
  private[lightgbm_spark] def closing[R <: AutoCloseable, A](resource: R)(body: R => A): A = {
    val result =
      try body(resource)
      catch {
        case first: Throwable =>
          try resource.close()
          catch { case second: Throwable if second ne first => first.addSuppressed(second) }
          throw first
      }
    resource.close()
    result
  }
}
