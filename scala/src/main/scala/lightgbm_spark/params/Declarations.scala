package lightgbm_spark.params

import scala.collection.mutable

import lightgbm_spark.FObjTrait
import lightgbm_spark.plan.refuse
import org.apache.spark.ml.param._

/**
 * How a Param is declared. Its Scala accessors, its Python twin and the LightGBM parameter that it
 * sets all come from the one declaration.
 */
private[lightgbm_spark] trait Declarations extends Params {
  private val declaredKeys = mutable.LinkedHashMap.empty[String, Option[String]]

  /** Our Params in the order of their declaration, each with the LightGBM parameter that it sets. */
  private[lightgbm_spark] def declarations: Seq[(Param[Any], Option[String])] =
    declaredKeys.toList.map { case (name, key) => (getParam(name), key) }

  private[lightgbm_spark] def restoreDefault[A](param: Param[A], value: A): Unit =
    setDefault(param, value)

  /** Declares Params that set a LightGBM parameter. */
  private[params] object native extends Serializable {
    def int(
        name: String,
        key: String,
        default: Option[Int],
        allowed: Allowed[Int],
        doc: String): IntParam =
      declare(new IntParam(uid, name, docOf(doc, allowed), allowed.test), Some(key), default)

    def int(name: String, key: String, default: Int, allowed: Allowed[Int], doc: String): IntParam =
      int(name, key, Some(default), allowed, doc)

    def double(
        name: String,
        key: String,
        default: Option[Double],
        allowed: Allowed[Double],
        doc: String): DoubleParam =
      declare(new DoubleParam(uid, name, docOf(doc, allowed), allowed.test), Some(key), default)

    def double(
        name: String,
        key: String,
        default: Double,
        allowed: Allowed[Double],
        doc: String): DoubleParam =
      double(name, key, Some(default), allowed, doc)

    def boolean(name: String, key: String, default: Boolean, doc: String): BooleanParam =
      declare(new BooleanParam(uid, name, doc), Some(key), Some(default))

    def string(
        name: String,
        key: String,
        default: String,
        allowed: Allowed[String],
        doc: String): Param[String] =
      declare(stringParam(name, allowed, doc), Some(key), Some(default))

    def ints(
        name: String,
        key: String,
        default: Seq[Int],
        allowed: Allowed[Int],
        doc: String): IntArrayParam = {
      val all = Allowed.each(allowed)
      declare(
        new IntArrayParam(Declarations.this, name, docOf(doc, all), all.test),
        Some(key),
        Some(default.toArray))
    }

    def doubles(
        name: String,
        key: String,
        allowed: Allowed[Double],
        doc: String): DoubleArrayParam = {
      val all = Allowed.each(allowed)
      declare(
        new DoubleArrayParam(Declarations.this, name, docOf(doc, all), all.test),
        Some(key),
        Some(Array.empty[Double]))
    }
  }

  /** Declares Params that only this library reads. */
  private[params] object own extends Serializable {
    def int(name: String, default: Int, allowed: Allowed[Int], doc: String): IntParam =
      declare(new IntParam(uid, name, docOf(doc, allowed), allowed.test), None, Some(default))

    def double(name: String, default: Double, allowed: Allowed[Double], doc: String): DoubleParam =
      declare(new DoubleParam(uid, name, docOf(doc, allowed), allowed.test), None, Some(default))

    def boolean(name: String, default: Boolean, doc: String): BooleanParam =
      declare(new BooleanParam(uid, name, doc), None, Some(default))

    def string(
        name: String,
        default: Option[String],
        doc: String,
        allowed: Allowed[String] = Allowed.any): Param[String] =
      declare(stringParam(name, allowed, doc), None, default)

    def bytes(name: String, doc: String): Param[Array[Byte]] =
      declare(new BytesParam(uid, name, doc), None, Some(Array.emptyByteArray))

    def objective(name: String, doc: String): Param[FObjTrait] =
      declare(new ObjectiveParam(uid, name, doc), None, Option.empty[FObjTrait])

    def strings(name: String, doc: String): StringArrayParam = {
      val param =
        new StringArrayParam(Declarations.this, name, doc, Allowed.each[String](Allowed.any).test)
      declare(param, None, Some(Array.empty[String]))
    }
  }

  private def stringParam(name: String, allowed: Allowed[String], doc: String) =
    new Param[String](uid, name, docOf(doc, allowed), allowed.test)

  private def docOf(doc: String, allowed: Allowed[Nothing]) = s"$doc ${allowed.words}".trim

  private def declare[A, P <: Param[A]](param: P, key: Option[String], default: Option[A]): P = {
    declaredKeys(param.name) = key
    default.foreach(restoreDefault[A](param, _))
    param
  }
}

private[lightgbm_spark] final class BytesParam(parent: String, name: String, doc: String)
    extends Param[Array[Byte]](parent, name, doc, Allowed.any.test) {
  override def jsonEncode(value: Array[Byte]): String = refuse(s"$name cannot be saved. Clear it.")
}

private[lightgbm_spark] final class ObjectiveParam(parent: String, name: String, doc: String)
    extends Param[FObjTrait](parent, name, doc, Allowed.any.test) {
  override def jsonEncode(value: FObjTrait): String =
    refuse(s"$name is code, which a save does not hold. Clear it, and set it again after loading.")
}
