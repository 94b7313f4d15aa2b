package sqlstore

import (
	"context"
	"crypto/rand"
	"strconv"
	"strings"

	"github.com/springtime/springtime/cluster/store"
)

// A table of queues fills and empties faster than its statistics follow. So these statements leave
// the planner no choice: they find rows by subqueries on one index, and write them by ctid.

func (*postgres) chunk() int { return batchRows }

func (p *postgres) table(name string) query { return q(quoteIdentifier(p.schema) + "." + name) }

func (*postgres) now() query {
	return q(`(extract(epoch FROM statement_timestamp()) * 1000000)::bigint`)
}

// secondaryCollation sorts as the columns' own does, but the planner takes it for another. So a
// condition that is meant for a secondary index cannot be served by the primary key, which looks
// just as cheap when the statistics know nothing of a namespace.
const secondaryCollation = ` COLLATE "POSIX"`

func (*postgres) collation() string { return secondaryCollation }

func (*postgres) condition(rows selection) query {
	if rows.index.suffix == "" {
		return rows.condition("")
	}
	return rows.condition(secondaryCollation)
}

// first has a limit that the planner cannot see. Its plan then follows the index even where the
// statistics promise few rows and would have it sort them all. A filter would lower that promise, so
// it goes in an outer query, which reads the inner one only as far as it needs.
func (p *postgres) first(columns string, rows selection, limit int) query {
	if rows.filter.text == "" {
		return q(`(?)`, p.ordered(columns, rows, q(`?`, limit)))
	}
	return q(`(SELECT `+columns+` FROM (?) AS found WHERE ? LIMIT ?)`, p.ordered("*", rows, q(`NULL`)), rows.filter, limit)
}

func (p *postgres) ordered(columns string, rows selection, limit query) query {
	return q(`SELECT `+columns+` FROM ? WHERE ? ORDER BY `+rows.index.order+` LIMIT (SELECT ?::bigint)`, p.table(rows.index.table), p.condition(rows), limit)
}

func (p *postgres) deleteFirst(rows selection, limit int) query {
	return q(`DELETE FROM ? WHERE ctid = ANY(ARRAY?)`, p.table(rows.index.table), p.first("ctid", rows, limit))
}

func (*postgres) elapsed() query {
	return q(`(extract(epoch FROM clock_timestamp() - statement_timestamp()) * 1000000)::bigint`)
}

func (p *postgres) heads(namespace string, probes []probe) query {
	rows := selection{index: byDue, prefix: []any{namespace, q(`w.queue`)}, where: q(`due >= w.since`)}
	wanted := unnest("queue, since", mapped(probes, func(p probe) []any { return []any{p.queue, p.from} }))
	return q(`SELECT w.queue, ?, 0 FROM ?`, p.first("due", rows, 1), wanted)
}

func (p *postgres) distinct(i index, prefix []any, after string, limit int) query {
	return distinctByRecursion(p, i, prefix, after, limit)
}

func (p *postgres) inGroups(namespace, queue string, groups []string, due query, limit int) query {
	rows := selection{index: byGroup, prefix: []any{namespace, queue, q(`w.group_key`)}, where: due}
	return q(`SELECT one FROM unnest(?) AS w (group_key), LATERAL ? AS found LIMIT ?`, texts(groups), p.first("1 AS one", rows, limit), limit)
}

func (p *postgres) rows(columns, namespace string, ids []store.ID) query {
	return p.lookUp(columns, namespace, ids, "")
}

func (p *postgres) lock(ctx context.Context, c conn, namespace string, ids []store.ID) (answer, error) {
	return readWithClock(ctx, c, p, p.lookUp(rowColumns, namespace, ids, waitFor))
}

func (p *postgres) lookUp(columns, namespace string, ids []store.ID, locked onLocked) query {
	wanted := unnest("name, instance_key", mapped(ids, func(id store.ID) []any { return []any{id.Name, id.Key} }))
	return q(`SELECT found.* FROM ?, LATERAL (SELECT `+columns+` ? `+string(locked)+`) AS found`, wanted, p.fromRow(namespace))
}

// fromRow is the rest of a SELECT from the row that has the ID in w. A range of one
// key lets it read the index backwards, and so meet the live row before the dead ones that a snapshot has kept.
// The limit also keeps the planner from making a join of it.
func (p *postgres) fromRow(namespace string) query {
	return q(`FROM ? WHERE namespace = ? AND name = w.name AND instance_key BETWEEN w.instance_key AND w.instance_key
ORDER BY instance_key DESC LIMIT 1`, p.table(schedulesTable), namespace)
}

func (*postgres) before(p store.Position) query { return beforeByRowValue(p) }

func (*postgres) ifAbsent(string) query { return q(`ON CONFLICT DO NOTHING`) }

func (p *postgres) claim(ctx context.Context, namespace string, r store.ClaimRequest) (store.Claimed, error) {
	due, later := claimable(namespace, r, p.now())
	places := q(`? FOR UPDATE SKIP LOCKED`, p.ordered("ctid", due, q(`?`, r.Limit)))
	if len(r.Groups) > 0 {
		places = p.placesInGroups(namespace, r)
	}
	claim := q(`UPDATE ? SET ? WHERE ctid = ANY(ARRAY(?)) RETURNING `+rowColumns, p.table(schedulesTable), claiming(r, p.now()), places)
	statement := withTimes(q(`WITH claimed AS (?) SELECT * FROM claimed`, claim), q(`NULL`), p.first("due", later, 1))
	if r.NoNext || len(r.Groups) > 0 { // That takes a third off the planning.
		statement = claim
	}
	var a answer
	err := p.use(ctx, access{writes: true}, func(c conn) (err error) {
		a, err = readRows(ctx, c, statement)
		return err
	})
	return store.Claimed{Rows: a.rows, Next: a.next}, err
}

// placesInGroups locks the rows that a request takes of its groups, and selects their ctids.
func (p *postgres) placesInGroups(namespace string, r store.ClaimRequest) query {
	groups := unnest("group_key, most, since", mapped(r.Groups, func(g store.GroupClaim) []any { return []any{g.Group, int64(g.Limit), g.From.UnixMicro()} }))
	due := claimableIn(namespace, r.Queue, q(`w.group_key`), q(`w.since`), p.now())
	return q(`SELECT place FROM ?, LATERAL (? FOR UPDATE SKIP LOCKED) AS found`, groups, p.ordered("ctid AS place", due, q(`w.most`)))
}

// unnest gives rows, of which there is at least one, under the name w. It sends each column as an array.
//
// Its condition always holds, and the planner expects few rows to meet it. So it never reads the whole table
// to join the two. Nor does it spend seconds compiling the statement, as it would for a thousand look-ups
// in an index that has many pages and few live rows. OFFSET keeps other conditions from joining that one.
func unnest(columns string, rows [][]any) query {
	arrays := make([]query, len(rows[0]))
	for i, sample := range rows[0] {
		values := mapped(rows, func(row []any) string { return literal(row[i]) })
		switch sample.(type) {
		case string:
			arrays[i] = texts(values)
		case bool:
			arrays[i] = q(`?::text::boolean[]`, "{"+strings.Join(values, ",")+"}")
		default:
			arrays[i] = q(`?::text::bigint[]`, "{"+strings.Join(values, ",")+"}")
		}
	}
	return q(`(SELECT `+columns+` FROM unnest(?) WITH ORDINALITY AS w (`+columns+`, n) WHERE sign(n) = 1 OFFSET 0) AS w`,
		join(", ", arrays, func(array query) query { return array }))
}

func literal(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case bool:
		return strconv.FormatBool(value)
	case int64:
		return strconv.FormatInt(value, 10)
	case *int64:
		if value != nil {
			return strconv.FormatInt(*value, 10)
		}
	}
	return "NULL"
}

// texts is an array that every driver can send, as one string. Quoting the elements would
// cost more than writing them, so each follows a boundary that no text can foresee.
func texts(values []string) query {
	boundary := rand.Text()[:16]
	return q(`(string_to_array(?, ?))[2:]`, boundary+strings.Join(values, boundary), boundary)
}
