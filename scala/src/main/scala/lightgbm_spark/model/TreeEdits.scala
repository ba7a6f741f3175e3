package lightgbm_spark.model

import scala.collection.mutable

import lightgbm_spark.util.{loop, when}

/** Edits the trees in a model's text, to recode their features or to repair them after DART. */
private[lightgbm_spark] object TreeEdits {

  /**
   * Rewrites the text of `forest` for another order of features and other category codes. `place`
   * gives each feature's new position. `codes` maps a feature, by its old position, to the new
   * codes of each code that a split lists.
   */
  def recoded(
      text: String,
      forest: Forest,
      place: Int => Int,
      codes: Map[Int, Map[Int, Seq[Int]]],
      marksIds: Boolean = false): String = {
    def header(old: Section) = {
      val infos = old.words("feature_infos").zipWithIndex.map { case (info, feature) =>
        codes
          .get(feature)
          .fold(info)(own => (-1 +: own.values.flatten.toVector.distinct.sorted).mkString(":"))
      }
      val lines = old.updated("feature_infos" -> infos).lines
      val (start, sizes) = lines.span(!_.startsWith("tree_sizes="))
      new Section(start ++ when(marksIds)(ModelInputs.IdsMarker) ++ sizes)
    }
    val recoders = codes.map { case (feature, own) => feature -> recoder(own) }
    SectionReader.rewritten(text, header) { (section, at) =>
      val tree = forest.trees(at)
      val nodes = tree.features.indices.filter(tree.isCategorical)
      val bitsets = nodes.map { node =>
        val old = tree.categoriesOf(node)
        bitset(recoders.get(tree.features(node)).fold(old)(_(old)))
      }
      val numberOf = nodes.zipWithIndex.toMap
      val thresholds = section.words("threshold").zipWithIndex.map { case (old, node) =>
        numberOf.get(node).fold(old)(_.toString)
      }
      section.updated(
        "split_feature" -> tree.features.toSeq.map(place),
        "threshold" -> thresholds,
        "num_cat" -> Seq(nodes.size),
        "cat_boundaries" -> bitsets.scanLeft(0)(_ + _.length),
        "cat_threshold" -> Seq(unsigned(bitsets))
      )
    }
  }

  /**
   * Repairs DART's trees. DART drops a tree by negating it, and LightGBM never restores it if that
   * round finds no split. The first `earlierTrees` are a warm start's, which DART does not drop.
   */
  final class DroppedTrees(text: String, earlierTrees: Int) {
    def exist: Boolean =
      new SectionReader(text).trees.zipWithIndex.exists { case (tree, at) => isDropped(tree, at) }

    def putBack: String =
      changed(value => if (value.startsWith("-")) value.tail else s"-$value")

    /** Returns the model with the dropped trees zeroed, which matches the learner's scores. */
    def leftOut: String = changed(_ => "0")

    private def isDropped(tree: Section, at: Int) =
      at >= earlierTrees && tree.text("shrinkage").startsWith("-")

    private def changed(change: String => String) = SectionReader.rewritten(text) { (tree, at) =>
      val keys = if (isDropped(tree, at)) Seq("leaf_value", "internal_value", "shrinkage") else Nil
      tree.updated(keys.map(key => key -> tree.words(key).map(change)): _*)
    }
  }

  /** A model may list millions of codes, so this boxes none of them. */
  private def recoder(codes: Map[Int, Seq[Int]]): Array[Int] => Array[Int] = {
    val table = new mutable.LongMap[Array[Int]]((_: Long) => Array.emptyIntArray)
    for ((old, now) <- codes) table(old.toLong) = now.toArray
    old => {
      val all = new mutable.ArrayBuilder.ofInt
      loop(old.length) { at =>
        val now = table(old(at).toLong)
        loop(now.length)(n => all += now(n))
      }
      all.result()
    }
  }

  private def bitset(codes: Array[Int]): Array[Int] = {
    val words = new Array[Int](java.util.Arrays.stream(codes).max.orElse(0) / 32 + 1)
    loop(codes.length)(at => words(codes(at) / 32) |= 1 << codes(at) % 32)
    words
  }

  /** A model of many categories has millions of words, too many to make a string of each. */
  private def unsigned(bitsets: Seq[Array[Int]]): String = {
    val text = new java.lang.StringBuilder
    for (words <- bitsets)
      loop(words.length)(at => text.append(words(at) & 0xffffffffL).append(' '))
    text.toString.trim
  }
}
