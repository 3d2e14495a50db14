package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const pageSize = 1000

// order is about 200 bytes of JSON, with random parts so that it compresses like real data.
type order struct {
	ID        string    `json:"id"`
	UpdatedAt time.Time `json:"updated_at"`
	Status    string    `json:"status"`
	Customer  string    `json:"customer"`
	Amount    int       `json:"amount"`
	Currency  string    `json:"currency"`
	Note      string    `json:"note"`
}

type page struct {
	Items []order `json:"items"`
	Next  string  `json:"next,omitempty"`
}

func makePage(number int) (p page) {
	random := rand.New(rand.NewPCG(1, uint64(number)))
	pick := func(words ...string) string { return words[random.IntN(len(words))] }
	for i := range pageSize {
		p.Items = append(p.Items, order{
			ID:        fmt.Sprintf("ord_%016x", random.Uint64()),
			UpdatedAt: time.Date(2025, 1, 1, 0, 0, 10*(number*pageSize+i)+random.IntN(10), 0, time.UTC),
			Status:    pick("pending", "paid", "shipped", "refunded"),
			Customer:  fmt.Sprintf("user%d@example.com", random.IntN(1e6)),
			Amount:    random.IntN(1e5),
			Currency:  pick("usd", "eur", "gbp"),
			Note: strings.Join([]string{pick("Leave it", "Hand it over", "Sign for it"), pick("at the front desk", "by the side door", "in the locker"),
				pick("before noon", "after five", "on a weekday")}, " "),
		})
	}
	return p
}

// writeFeed renders the pages in advance, so that rendering adds no time to either measurement. Edit, if it
// is set, may change an item or leave it out. The items after one that is left out move up, as in a real list.
func writeFeed(dir string, pages int, edit func(index int, item *order) (keep bool)) (feed http.Handler, size int, err error) {
	var queued []order
	for made, number := 0, 0; number < pages; number++ {
		for ; len(queued) < pageSize && made < pages; made++ {
			for i, item := range makePage(made).Items {
				if edit == nil || edit(made*pageSize+i, &item) {
					queued = append(queued, item)
				}
			}
		}
		p := page{Items: queued[:min(pageSize, len(queued))]}
		if queued = queued[len(p.Items):]; number+1 < pages {
			p.Next = strconv.Itoa(number + 1)
		}
		encoded, err := json.Marshal(p)
		if err != nil {
			return nil, 0, err
		}
		if err := os.WriteFile(pagePath(dir, number), encoded, 0o600); err != nil {
			return nil, 0, err
		}
		size += len(encoded)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		number, _ := strconv.Atoi(r.URL.Query().Get("cursor")) // no cursor gives page 0
		http.ServeFile(w, r, pagePath(dir, number))
	}), size, nil
}

func pagePath(dir string, number int) string {
	return filepath.Join(dir, fmt.Sprintf("page-%d.json", number))
}

// plainLoop is the baseline: no dedup, no checkpoint and no fsync.
func plainLoop(ctx context.Context, url, path string) (err error) {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	defer func() { err = errors.Join(err, out.Flush(), file.Close()) }()
	lines := json.NewEncoder(out)
	for cursor := "0"; cursor != ""; {
		p, err := fetchPage(ctx, url+"?cursor="+cursor)
		if err != nil {
			return err
		}
		for _, item := range p.Items {
			if err := lines.Encode(item); err != nil {
				return err
			}
		}
		cursor = p.Next
	}
	return nil
}

func fetchPage(ctx context.Context, url string) (p page, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return p, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return p, err
	}
	defer func() { _ = response.Body.Close() }()
	err = json.NewDecoder(response.Body).Decode(&p)
	return p, err
}

// checkCopy checks that a file has exactly the feed's items, in order. unwrap extracts the item from a line.
func checkCopy(path string, pages int, unwrap func([]byte) (order, error)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	lines := bufio.NewScanner(file)
	for number := range pages {
		for _, want := range makePage(number).Items {
			if !lines.Scan() {
				return errors.Join(fmt.Errorf("%s ends before %s", path, want.ID), lines.Err())
			}
			if got, err := unwrap(lines.Bytes()); err != nil || got != want {
				return errors.Join(fmt.Errorf("%s has %s in place of %s", path, lines.Bytes(), want.ID), err)
			}
		}
	}
	if lines.Scan() {
		return fmt.Errorf("%s has more lines than the feed has items", path)
	}
	return lines.Err()
}

func bareItem(line []byte) (item order, err error) {
	err = json.Unmarshal(line, &item)
	return item, err
}

func eventItem(line []byte) (order, error) {
	var event struct{ Item order }
	err := json.Unmarshal(line, &event)
	return event.Item, err
}
