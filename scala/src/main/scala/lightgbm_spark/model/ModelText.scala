package lightgbm_spark.model

import lightgbm_spark.model.Section.demand
import lightgbm_spark.util.{refuse, when}

/** Parses LightGBM's model text, and refuses one on which prediction could fail or never end. */
private[lightgbm_spark] object ModelText {
  private val LeafValues = "\nleaf_value="

  /** Refuses a text that is too large for this JVM. Reading it makes several copies. */
  def requireRoom(bytes: Long, what: String): Unit = {
    val most = Runtime.getRuntime.maxMemory / 5 min Int.MaxValue - 9L
    if (bytes > most)
      refuse(
        s"$what has $bytes bytes, but this driver takes $most: a fifth of " +
          "spark.driver.memory, and 2 GB at most.")
  }

  /** Whether no leaf's value is `inf` or `nan`, which are the only words with an `n`. */
  def hasFiniteLeaves(text: String): Boolean =
    Iterator
      .iterate(text.indexOf(LeafValues))(at => text.indexOf(LeafValues, at + 1))
      .takeWhile(_ >= 0)
      .forall(at => !text.substring(at, text.indexOf('\n', at + 1)).contains("n"))

  def parse(text: String): Forest = parse(text, _ => ())

  /** Parses the text, and calls `check` with the lines of each tree, on any thread. */
  private[lightgbm_spark] def parse(text: String, check: Section => Unit): Forest = {
    val sections = new SectionReader(text)
    val header = sections.header
    val width = header.int("max_feature_idx") + 1
    val outputs = header.int("num_tree_per_iteration")
    val trees = sections.mapTrees { (section, _) =>
      val parsed = tree(section, width)
      check(section)
      parsed
    }.toArray
    demand(
      outputs > 0 && outputs <= (trees.length max Limits.MaxClasses) &&
        trees.length % outputs == 0,
      s"it has ${trees.length} trees for $outputs classes")
    val names = header.words("feature_names")
    demand(width > 0 && width <= (names.size max Limits.MaxFeatures), s"it has $width features")
    // A model of a custom objective has no such line, and predicts its raw scores.
    val objective = Some(header.words("objective")).filter(_.nonEmpty).getOrElse(Vector("custom"))
    val slope = new Section(objective.map(_.replace(':', '=')).toArray)
    val lists = ModelInputs.listsIn(text)
    val inputs = ModelInputs.recordedIn(text, lists, width)
    demand(inputs.nonEmpty || !header.has(ModelInputs.IdsMarker), "it is cut off before its ids")
    val words = Objectives.mainName(objective.head) +: objective.tail
    val sigmoid = if (slope.has("sigmoid")) slope.doubles("sigmoid", 1).head else 1
    val (isAveraged, infos) = (header.has("average_output"), header.words("feature_infos"))
    new Forest(
      Header(width, outputs, words, sigmoid, isAveraged, names, infos, lists, inputs),
      trees)
  }

  private def tree(section: Section, width: Int): Tree = {
    demand(
      section.has("num_cat") || !section.has("has_categorical"),
      "it is of LightGBM 2.0.4 or earlier, whose trees LightGBM itself no longer reads")
    val leaves = section.int("num_leaves")
    val nodes = leaves - 1
    val bitsetCount = section.int("num_cat")
    demand(
      leaves > 0 && bitsetCount >= 0,
      s"${section.title} has $leaves leaves and $bitsetCount category sets")

    val features = section.ints("split_feature", nodes)
    val thresholds = section.doubles("threshold", nodes)
    val decisions = section.ints("decision_type", nodes)
    val (left, right) = (section.ints("left_child", nodes), section.ints("right_child", nodes))
    val bitsetStarts =
      if (bitsetCount == 0) Array(0) else section.ints("cat_boundaries", bitsetCount + 1)
    val bitsets = section.bits("cat_threshold", bitsetStarts.last)

    demand(
      bitsetStarts.head == 0 && bitsetStarts.sorted.sameElements(bitsetStarts),
      s"${section.title} has overlapping category sets")
    for (node <- 0 until nodes) {
      // LightGBM numbers a child after its parent. Requiring that rules out cycles.
      def isChild(child: Int) = if (child < 0) ~child < leaves else child > node && child < nodes
      val hasBitset = thresholds(node) >= 0 && thresholds(node) < bitsetCount
      val isWhole = features(node) >= 0 && features(node) < width && isChild(left(node)) &&
        isChild(right(node)) && ((decisions(node) & Tree.Categorical) == 0 || hasBitset)
      demand(isWhole, s"node $node of ${section.title} points outside the model")
    }
    demand(
      (left ++ right).distinct.length == 2 * nodes,
      s"two nodes of ${section.title} share a child")
    val values = section.doubles("leaf_value", leaves)
    val stats = statistics(section, left, right)
    val isLinear = section.has("is_linear") && section.int("is_linear") != 0
    val linear = when(isLinear)(new LinearLeaves(section, leaves, width))
    new Tree(
      features,
      thresholds,
      decisions,
      left,
      right,
      values,
      bitsetStarts,
      bitsets,
      stats,
      linear)
  }

  private def statistics(
      section: Section,
      left: Array[Int],
      right: Array[Int]): Option[Tree.Statistics] =
    if (left.isEmpty) Some(new Tree.Statistics(Array.empty, Array.empty, Array(1)))
    else
      when(Seq("split_gain", "internal_count", "leaf_count").forall(section.has)) {
        def ofNodes(key: String) = section.doubles(key, left.length)
        val nodeRows = ofNodes("internal_count")
        val leafRows = section.doubles("leaf_count", left.length + 1)
        val own = new Tree.Statistics(ofNodes("split_gain"), nodeRows, leafRows)
        // The text has 0 for a node whose rows are too many for LightGBM's 32 bits.
        for (node <- left.indices.reverse if nodeRows(node) == 0) {
          val sum = own.rowsOf(left(node)) + own.rowsOf(right(node))
          if (sum > Int.MaxValue) nodeRows(node) = sum
        }
        own
      }
}
