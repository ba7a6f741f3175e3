package lightgbm_spark.model

import java.util.Arrays.binarySearch

import scala.collection.mutable

import lightgbm_spark.util.{loop, when}

/** What [[BatchPredictor]] needs of a forest, whatever the rows. */
private[model] final class BitForest(trees: Array[Tree], splits: Splits) {
  import BitForest._

  /** None for a tree that is so large that its rows are better taken through it one by one. */
  val shapes: Array[Option[Shape]] =
    trees.map(tree => when(tree.leafValues.length <= MaxLeaves)(new Shape(tree)))

  /** Returns a node's threshold, or the categories that it sends left. */
  private def testsOf(tree: Tree, node: Int): Array[Double] =
    if (tree.isCategorical(node)) tree.categoriesOf(node).map(_.toDouble)
    else Array(tree.limits(node))

  /** The thresholds or categories of each view that is tested so often that a table of them pays. */
  val tables: Array[Option[Thresholds]] = {
    val visits = new Array[Double](splits.views.length)
    val found = splits.views.map(_ => mutable.Set.empty[Double])
    for (at <- trees.indices; shape <- shapes(at); node <- trees(at).features.indices) {
      // A node costs a little even if few rows reach it.
      visits(splits.viewOf(at)(node)) += math.pow(0.5, shape.depths(node).toDouble) + 1.0 / 64
      found(splits.viewOf(at)(node)) ++= testsOf(trees(at), node)
    }
    var room = MaxSets
    Array.tabulate(found.length) { view =>
      when(visits(view) > 1 + found(view).size / 128.0 && found(view).size <= room) {
        room -= found(view).size
        new Thresholds(found(view).toArray.sortWith(_ < _))
      }
    }
  }

  /** Where each view's sets of rows start among all. A table has a spare set at either end. */
  val setStarts: Array[Int] = tables.scanLeft(0)(_ + _.fold(0)(_.sorted.length + 2))

  /** Returns the sets of a node's tests, of which there are none if its view has no table. */
  private def setsOf(at: Int, node: Int): Array[Int] = {
    val view = splits.viewOf(at)(node)
    tables(view).fold(Array.emptyIntArray)(table =>
      testsOf(trees(at), node).map(setStarts(view) + 1 + binarySearch(table.sorted, _)))
  }

  /** For each tree, its nodes in the order in which a walk from the root first comes to them. */
  val steps: Array[Array[Step]] = Array.tabulate(trees.length) { at =>
    shapes(at).fold(Array.empty[Step]) { shape =>
      shape.order.map { node =>
        val sets = setsOf(at, node)
        val plane = Integer.numberOfTrailingZeros(shape.boundaries(node))
        val above = if (trees(at).isCategorical(node)) -1 else sets.headOption.getOrElse(-1)
        val categories =
          if (above < 0) sets ++ Array.fill(-sets.length & 3)(sets(0)) else Array.emptyIntArray
        new Step(
          node,
          shape.lower(node),
          shape.upper(node),
          shape.depths(node) + 2,
          plane,
          above,
          categories)
      }
    }
  }
}

private[model] object BitForest {
  private val MaxLeaves = 4096
  private val MaxSets = 1 << 14

  /**
   * A node, with the indexes of the sets that it reads and writes. `above` is the set of its
   * threshold, or -1. `categories` has the sets that go left, repeated to a multiple of four.
   */
  final class Step(
      val node: Int,
      val lower: Int,
      val upper: Int,
      val own: Int,
      val plane: Int,
      val above: Int,
      val categories: Array[Int])

  /**
   * A tree whose leaves are counted from left to right. The *boundary* of a node is the number of
   * the first leaf of its right child. Each boundary from 1 on thus belongs to one node.
   */
  final class Shape(tree: Tree) {
    private val nodes = tree.features.length
    val boundaries, depths = new Array[Int](nodes)

    /** The nodes in the order in which a walk from the root first comes to them. */
    val order = new Array[Int](nodes)

    /**
     * The boundaries that enclose each node, each as 2 plus the depth of its own node. 0 stands for
     * the left end of the tree, and 1 for the right end.
     */
    val lower, upper = new Array[Int](nodes)

    /** The bits of the leaves' codes. Neighbours have codes that differ in one bit (Gray's code). */
    val bits: Int = 32 - Integer.numberOfLeadingZeros(nodes)
    val leafOfCode = new Array[Int](1 << (bits max 8))

    locally {
      val sizes = new Array[Int](nodes)
      def sizeOf(child: Int) = if (child < 0) 1 else sizes(child)
      for (node <- sizes.indices.reverse)
        sizes(node) = sizeOf(tree.left(node)) + sizeOf(tree.right(node))
      val firstLeaves, places = new Array[Int](nodes)
      if (nodes > 0) upper(0) = 1
      loop(nodes) { node =>
        def place(child: Int, leaf: Int, at: Int, from: Int, until: Int): Unit =
          if (child < 0) leafOfCode(leaf ^ leaf >> 1) = ~child
          else {
            firstLeaves(child) = leaf
            places(child) = at
            depths(child) = depths(node) + 1
            lower(child) = from
            upper(child) = until
          }
        val (onTheLeft, own) = (sizeOf(tree.left(node)), depths(node) + 2)
        order(places(node)) = node
        boundaries(node) = firstLeaves(node) + onTheLeft
        place(tree.left(node), firstLeaves(node), places(node) + 1, lower(node), own)
        place(tree.right(node), boundaries(node), places(node) + onTheLeft, own, upper(node))
      }
    }

    val valueOfCode: Array[Double] = leafOfCode.map(tree.leafValues)
  }
}
