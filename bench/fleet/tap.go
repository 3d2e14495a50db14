package main

import (
	"bufio"
	"io"
	"net"
	"path"
	"sync/atomic"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

// tap relays a worker's connection to the engine, and counts the billable calls that leave no history.
type tap struct {
	net.Listener
	heartbeats, attempts atomic.Int64
}

func newTap(engine string) (*tap, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	t := &tap{Listener: listener}
	go func() {
		for worker, err := t.Accept(); err == nil; worker, err = t.Accept() {
			go t.relay(worker, engine)
		}
	}()
	return t, nil
}

func (t *tap) relay(worker net.Conn, address string) {
	defer func() { _ = worker.Close() }()
	engine, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer func() { _ = engine.Close() }()
	go func() { _, _ = io.Copy(worker, engine) }()
	t.count(bufio.NewReaderSize(io.TeeReader(worker, engine), 64<<10))
}

// count reads a gRPC client's bytes to their end.
func (t *tap) count(sent io.Reader) {
	if _, err := io.CopyN(io.Discard, sent, int64(len(http2.ClientPreface))); err != nil {
		return
	}
	frames := http2.NewFramer(nil, sent)
	frames.ReadMetaHeaders = hpack.NewDecoder(4096, nil)
	for frame, err := frames.ReadFrame(); err == nil; frame, err = frames.ReadFrame() {
		if call, ok := frame.(*http2.MetaHeadersFrame); ok {
			switch path.Base(call.PseudoValue("path")) {
			case "RecordActivityTaskHeartbeat":
				t.heartbeats.Add(1)
			case "RespondActivityTaskCompleted", "RespondActivityTaskFailed", "RespondActivityTaskCanceled":
				t.attempts.Add(1) // in a steady state, as many end as start
			}
		}
	}
}
