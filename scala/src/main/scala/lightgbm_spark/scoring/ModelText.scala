package lightgbm_spark.scoring

import lightgbm_spark.data.Categories

/** Reads LightGBM's model text, and refuses one on which a walk could fail or never end. */
private[lightgbm_spark] object ModelText {
  private val EndOfTrees = "end of trees"

  /** A user's text as LightGBM itself writes it: with no byte-order mark, and with plain line ends. */
  def normalised(text: String): String =
    text.stripPrefix("\uFEFF").split("\r\n?|\n").map(_.trim).mkString("\n").trim + "\n"

  /** Without the importances and the parameters, which nothing has checked. */
  def treesOnly(text: String): String =
    text.take(text.indexOf(s"\n$EndOfTrees") + 1) + s"$EndOfTrees\n"

  def parse(text: String): Forest = {
    val lines = text.split("\r?\n")
    val end = lines.indexOf(EndOfTrees)
    demand(end > 0, "it is cut off before the line `end of trees`")
    val starts = 0 +: (0 until end).filter(lines(_).startsWith("Tree=")) :+ end
    val sections =
      starts.zip(starts.tail).map { case (from, until) => new Section(lines.slice(from, until)) }

    val header = sections.head
    val width = header.int("max_feature_idx") + 1
    val outputs = header.int("num_tree_per_iteration")
    val trees = sections.tail.map(tree(_, width)).toArray
    demand(
      outputs > 0 && trees.length % outputs == 0,
      s"it has ${trees.length} trees for $outputs classes")
    demand(width > 0, s"it has $width features")
    def words(key: String) =
      if (header.has(key)) header.text(key).split(' ').toVector else Vector.empty
    val kinds = words("feature_infos")
    new Forest(
      Header(
        width,
        outputs,
        // A model of a custom objective has no such line, and predicts its raw scores.
        Some(words("objective")).filter(_.nonEmpty).getOrElse(Seq("custom")),
        header.has("average_output"),
        words("feature_names"),
        kinds.indices.filter(kinds(_).startsWith("[")).toSet,
        Categories.of(text)
      ),
      trees
    )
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
      bitsets,
      growth(section, leaves))
  }

  private def growth(section: Section, leaves: Int): Option[Tree.Growth] =
    if (leaves == 1) Some(new Tree.Growth(Array.empty, Array.empty, Array(1)))
    else if (!Seq("split_gain", "internal_count", "leaf_count").forall(section.has)) None
    else
      Some(
        new Tree.Growth(
          section.doubles("split_gain", leaves - 1),
          section.doubles("internal_count", leaves - 1),
          section.doubles("leaf_count", leaves)))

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
