package lightgbm_spark.model

import lightgbm_spark.model.Section.{EndOfTrees, demand}
import lightgbm_spark.util.{refuse, when}

/**
 * Checks model text that a user supplies. LightGBM's own parser trusts the layout, and ends the
 * process on an error. So it gets only text that we have checked and laid out afresh.
 */
private[lightgbm_spark] object ImportedText {
  private val OfNodes = Seq("split_gain", "internal_value", "internal_weight")
  private val OfTrees = ("num_leaves num_cat split_feature threshold decision_type left_child " +
    "right_child leaf_value leaf_weight leaf_count internal_count cat_boundaries cat_threshold " +
    "is_linear shrinkage").split(' ').toSet ++ OfNodes
  private val KnownObjectives =
    Objectives.Classification ++ Objectives.Regression ++ Objectives.Ranking :+ "custom"

  // LightGBM reads no more than this many lines of a tree.
  private val MaxLines = 22

  /** Checks the text and lays it out as LightGBM would. Lines lose their outer blanks. */
  def checked(text: String): String = {
    demand(text.indexOf(0) < 0, "it has a zero byte")
    val start = text.take(200).trim
    if (!text.trim.exists("\r\n".contains(_)) && !"tree".startsWith(start))
      refuse(
        s""""$start" is not the text of a LightGBM model. If it is a file's path, call """ +
          "loadNativeModelFromFile with it, and for modelString that model's getNativeModel.")
    ModelText.requireRoom(text.length.toLong, "The model's text")
    val tidy = laidOut(text)
    val forest = ModelText.parse(tidy, checkTree)
    // LightGBM reads on past the end marker until it has met a tree.
    val end = s"\n$EndOfTrees\n"
    demand(
      tidy.indexOf(end) == tidy.lastIndexOf(end) &&
        (forest.treeCount > 0 || !tidy.contains("\nTree=")),
      s"it goes on after the line `$EndOfTrees`")
    checkHeader(new SectionReader(tidy).header, forest.header)
    demand(forest.isFinite, "a leaf_value is not finite")
    tidy
  }

  /** Removes a byte-order mark, normalises the line ends, and recomputes `tree_sizes`. */
  private def laidOut(text: String): String =
    SectionReader.rewritten(
      text,
      header => new Section(header.lines.filterNot(_.matches("objective=?"))))((tree, _) => tree)

  /** Removes the importances, the parameters and the record of the model's inputs. */
  def treesOnly(text: String): String = {
    val end = s"\n$EndOfTrees\n"
    text.take(text.indexOf(end) + end.length).replace(s"\n${ModelInputs.IdsMarker}\n", "\n")
  }

  /** Returns a checked text's trees under a dummy header, since a merge reads only the trees. */
  def forMerge(text: String): String = {
    val header = "num_class=1 label_index=0 max_feature_idx=0 feature_names=x feature_infos=none"
    val trees = new SectionReader(text).trees.map { tree =>
      val known = tree.lines.filter(line => OfTrees(line.takeWhile(_ != '=')))
      known.mkString("Tree=0\n", "\n", "\n")
    }
    String.join("\n", (header.split(' ').toVector :+ "") ++ trees :+ s"$EndOfTrees\n": _*)
  }

  private def checkHeader(section: Section, header: Header): Unit = {
    import header.{objective, outputCount}
    demandPlainKeys(section)
    demand(KnownObjectives.contains(objective.head), s"${objective.head.take(40)} is no objective")
    demand(header.sigmoid > 0 && !header.sigmoid.isInfinite, s"its sigmoid is ${header.sigmoid}")
    val stated = objective.filter(_.startsWith("num_class:")).map(_.stripPrefix("num_class:")) ++
      section.words("num_class")
    val isOfOne = !(Objectives.Multiclass :+ "custom").contains(objective.head)
    for (classes <- stated ++ when(isOfOne)("1"))
      demand(
        classes == outputCount.toString,
        s"it has $outputCount trees an iteration, but ${classes.take(40)} classes")
    val names = header.featureNames.size
    demand(names == 0 || names == header.width, s"it has $names names for ${header.width} features")
  }

  /** Checks the fields of a tree that our scoring ignores but LightGBM reads. */
  private def checkTree(tree: Section): Unit = {
    val leaves = tree.int("num_leaves")
    demandPlainKeys(tree)
    demand(
      tree.lines.length <= 1 + MaxLines && tree.lines.forall(_.contains('=')),
      s"${tree.title} has lines that belong to no tree")
    if (tree.has("shrinkage")) tree.doubles("shrinkage", 1)
    if (tree.has("leaf_count") && (leaves > 1 || tree.words("leaf_count").nonEmpty))
      tree.ints("leaf_count", leaves)
    if (leaves > 1) {
      val nodes = leaves - 1
      OfNodes.filter(tree.has).foreach(tree.doubles(_, nodes))
      if (tree.has("internal_count")) tree.ints("internal_count", nodes)
      if (tree.has("leaf_weight")) tree.doubles("leaf_weight", leaves)
      demand(
        !tree.doubles("threshold", nodes).exists(_.isNaN) &&
          tree.ints("decision_type", nodes).forall(bits => bits >= 0 && bits < 12),
        s"${tree.title} has a split that is no comparison"
      )
    }
  }

  /** LightGBM skips a leading `=`, and would find a key where we see none. */
  private def demandPlainKeys(section: Section): Unit =
    demand(!section.lines.exists(_.startsWith("=")), s"${section.title} has a line without a key")
}
