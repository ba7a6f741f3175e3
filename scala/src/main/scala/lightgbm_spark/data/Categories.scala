package lightgbm_spark.data

import lightgbm_spark.persistence.Json

/**
 * The values of each string feature, in the order of the features. A value's place is its code.
 *
 * They are the last line of a model's text, where Python's `lightgbm` keeps the categories of a
 * pandas frame, so that it gives a frame's strings the same codes.
 */
private[lightgbm_spark] final case class Categories(lists: Vector[Vector[String]]) {
  @transient private lazy val codes = lists.map(_.zipWithIndex.toMap)

  /** NaN for a null, and for a value that training did not see. */
  def codeOf(list: Int, value: String): Double = codes(list).get(value).fold(Double.NaN)(_.toDouble)

  def appendedTo(modelText: String): String =
    if (lists.isEmpty) modelText else s"$modelText${Categories.Key}${Json.ascii(lists)}\n"
}

private[lightgbm_spark] object Categories {
  val Empty: Categories = Categories(Vector.empty)

  /** Of one column. The driver and every executor hold them all. */
  val Most: Int = 1 << 20

  private val Key = "\npandas_categorical:"

  def of(modelText: String): Categories = modelText.lastIndexOf(Key) match {
    case -1 => Empty
    case at =>
      val lists = Json.parse(modelText.drop(at + Key.length), "The model's pandas_categorical")
      Categories(Json.elements(lists).map(Json.elements(_).map(_.asText)))
  }
}
