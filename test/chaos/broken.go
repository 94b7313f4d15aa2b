package main

import (
	"context"

	"github.com/springtime/springtime/cluster"
	contract "github.com/springtime/springtime/cluster/store"
)

// An unclaimable store puts each row that is claimed back in its queue, so that a claim excludes nobody.
type unclaimable struct{ cluster.Store }

func (u unclaimable) Claim(ctx context.Context, namespace string, request contract.ClaimRequest) (contract.Claimed, error) {
	claimed, err := u.Store.Claim(ctx, namespace, request)
	if err != nil || len(claimed.Rows) == 0 {
		return claimed, err
	}
	var swaps []contract.Swap
	for _, row := range claimed.Rows {
		row.Queue, row.Due, row.Version = request.Queue, row.ClaimedAt, row.Version^1
		swaps = append(swaps, contract.Swap{Row: row, Replaces: request.Version})
	}
	_, err = u.Swap(ctx, namespace, swaps)
	return claimed, err
}
