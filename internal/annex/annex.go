// Package annex lets a [cluster.BatchStore] write its Swap as a call of its SwapAnnexed.
package annex

import "github.com/springtime/springtime/cluster"

// None gives the swaps with nothing annexed.
func None(swaps []cluster.Swap) []cluster.AnnexedSwap {
	annexed := make([]cluster.AnnexedSwap, len(swaps))
	for i, swap := range swaps {
		annexed[i].Swap = swap
	}
	return annexed
}
