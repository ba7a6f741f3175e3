package lightgbm_spark.scoring

/** Reads LightGBM's model text, and refuses one on which a walk could fail or never end. */
private[lightgbm_spark] object ModelText {
  def parse(text: String): Forest = {
    val lines = text.split("\r?\n")
    val end = lines.indexOf("end of trees")
    demand(end > 0, "it is cut off before the line `end of trees`")
    val starts = 0 +: (0 until end).filter(lines(_).startsWith("Tree=")) :+ end
    val sections =
      starts.zip(starts.tail).map { case (from, until) => new Section(lines.slice(from, until)) }

    val header = sections.head
    val width = header.int("max_feature_idx") + 1
    val outputs = header.int("num_tree_per_iteration")
    val trees = sections.tail.map(tree(_, width)).toArray
    demand(
      outputs > 0 && trees.nonEmpty && trees.length % outputs == 0,
      s"it has ${trees.length} trees for $outputs classes")
    new Forest(
      width,
      outputs,
      header.text("objective").split(' ').toList,
      header.has("average_output"),
      trees)
  }

  private def tree(section: Section, width: Int): Tree = {
    val leaves = section.int("num_leaves")
    val nodes = leaves - 1
    val bitsetCount = section.int("num_cat")
    demand(
      leaves > 0 && bitsetCount >= 0,
      s"${section.title} has $leaves leaves and $bitsetCount category sets")
    demand(!section.has("is_linear") || section.int("is_linear") == 0, "it has linear trees")

    val features = section.ints("split_feature", nodes)
    val thresholds = section.doubles("threshold", nodes)
    val decisions = section.ints("decision_type", nodes)
    val (left, right) = (section.ints("left_child", nodes), section.ints("right_child", nodes))
    val bitsetStarts =
      if (bitsetCount == 0) Array(0) else section.ints("cat_boundaries", bitsetCount + 1)
    val bitsets = section.ints("cat_threshold", bitsetStarts.last)

    demand(
      bitsetStarts.head == 0 && bitsetStarts.sorted.sameElements(bitsetStarts),
      s"${section.title} has overlapping category sets")
    for (node <- 0 until nodes) {
      // LightGBM numbers nodes in the order of their making, so every walk moves forwards.
      def isChild(child: Int) = if (child < 0) ~child < leaves else child > node && child < nodes
      val hasBitset = thresholds(node) >= 0 && thresholds(node) < bitsetCount
      val isWhole = features(node) >= 0 && features(node) < width && isChild(left(node)) &&
        isChild(right(node)) && ((decisions(node) & Tree.Categorical) == 0 || hasBitset)
      demand(isWhole, s"node $node of ${section.title} points outside the model")
    }
    new Tree(
      features,
      thresholds,
      decisions,
      left,
      right,
      section.doubles("leaf_value", leaves),
      bitsetStarts,
      bitsets)
  }

  private def demand(condition: Boolean, otherwise: => String): Unit =
    if (!condition) fail(otherwise)

  private def fail(reason: String): Nothing =
    throw new IllegalArgumentException(s"The LightGBM model cannot be read: $reason.")

  private final class Section(lines: Array[String]) {
    private val fields = lines.map(_.span(_ != '=')).toMap

    def title: String = lines.headOption.getOrElse("the header")
    def has(key: String): Boolean = fields.contains(key)
    def text(key: String): String = fields.getOrElse(key, fail(s"${title} has no $key")).drop(1)
    def int(key: String): Int = ints(key, 1).head

    // A bitset's words are written unsigned.
    def ints(key: String, count: Int): Array[Int] =
      numbers(key)(words(key, count).map(_.toLong.toInt))

    def doubles(key: String, count: Int): Array[Double] =
      numbers(key)(
        words(key, count).map(_.replace("inf", "Infinity").replace("nan", "NaN").toDouble))

    private def words(key: String, count: Int): Array[String] = {
      val words = if (count == 0) Array.empty[String] else text(key).split(' ')
      demand(words.length == count, s"$key of $title has ${words.length} values, not $count")
      words
    }

    private def numbers[A](key: String)(read: => A): A =
      try read
      catch { case _: NumberFormatException => fail(s"$key of $title is not made of numbers") }
  }
}
