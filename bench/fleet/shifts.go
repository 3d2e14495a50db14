package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/wire"
)

func pollsOfAShift(every time.Duration) float64 { return float64(meter.ShiftLength(every) / every) }

// shifts returns how many shifts the worker has running.
func (f *fleet) shifts(ctx context.Context) (int, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+f.monitor+"/metrics", nil)
	if err != nil {
		return 0, err
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	defer func() { _ = reply.Body.Close() }()
	if reply.StatusCode != http.StatusOK {
		return 0, fmt.Errorf("the worker's metrics: %s", reply.Status)
	}
	return shiftsIn(reply.Body)
}

// shiftsIn reads the gauge from a page of metrics. The page has none until the first shift.
func shiftsIn(page io.Reader) (int, error) {
	lines := bufio.NewScanner(page)
	for lines.Scan() {
		if line := lines.Text(); strings.HasPrefix(line, wire.ShiftsMetric) {
			return strconv.Atoi(line[strings.LastIndexByte(line, ' ')+1:])
		}
	}
	return 0, lines.Err()
}

// endShifts ends shifts and lets the next ones begin, since a shift outlasts any window. It sets what one such end
// costs beyond the polls made meanwhile. Resuming a run that is not paused recalls its shift, and changes nothing else.
func (f *fleet) endShifts(ctx context.Context, w *window) (err error) {
	if w.endsFrom, err = f.read(); err != nil {
		return err
	}
	log.Printf("%s: %.2f ms a poll in the window; ending %d shifts", f.loop, w.cpu(), f.ends)
	group, ending := errgroup.WithContext(ctx)
	group.SetLimit(starters)
	for _, number := range sample(f.size, f.ends) {
		group.Go(func() error {
			return despiteTimeouts(ending, func() error {
				_, err := f.runs.Resume(ending, runID(number))
				return err
			})
		})
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("end a shift: %w", err)
	}
	steady, err := f.awaitSteady(ctx, f.size-f.ends/100, backlogLimit+f.every)
	if err != nil {
		return err
	}
	if !steady && w.Note == "" {
		w.Note = "not every shift that ended was followed by another"
	}
	if w.endsTo, err = f.read(); err != nil {
		return err
	}
	total, meanwhile := w.endsTo.since(w.endsFrom), float64(w.endsTo.total()-w.endsFrom.total())
	w.End = new(total.plus(w.cost, -meanwhile).times(1 / float64(f.ends)))
	return nil
}
