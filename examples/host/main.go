// Command host embeds Pollkeeper in a worker of its own. It exports one report, logs its progress and prints how that went.
// Run it again after a crash, and it takes up the same export.
//
//	temporal server start-dev &
//	go run ./examples/host/exportapi &
//	go run ./examples/host sales-2026
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"

	"github.com/pollkeeper/pollkeeper"
)

const taskQueue = "reports"

func main() {
	address := flag.String("address", client.DefaultHostPort, "the Temporal server")
	api := flag.String("api", "http://127.0.0.1:8902", "the export API")
	flag.Parse()
	if err := run(context.Background(), *address, *api, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "host:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, address, api string, reports []string) error {
	if len(reports) != 1 {
		return errors.New("name one report, after any flags")
	}
	temporal, err := client.DialContext(ctx, client.Options{
		HostPort:      address,
		DataConverter: dataConverter(),
		Logger:        log.NewStructuredLogger(slog.New(slog.NewJSONHandler(os.Stderr, nil)).With("service", "reports")),
	})
	if err != nil {
		return err
	}
	defer temporal.Close()

	w := worker.New(temporal, taskQueue, worker.Options{Plugins: []worker.Plugin{pollkeeper.Plugin(pollkeeper.Config{})}})
	w.RegisterWorkflow(ExportReport)
	if err := w.Start(); err != nil {
		return err
	}
	defer w.Stop()

	// If a workflow with this ID is already running, the SDK returns that one.
	export, err := temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{ID: "export-" + reports[0], TaskQueue: taskQueue}, ExportReport, api, reports[0])
	if err != nil {
		return err
	}
	var result string
	if err := export.Get(ctx, &result); err != nil {
		return err
	}
	fmt.Println(result)
	return nil
}

// dataConverter compresses every payload, Pollkeeper's included. A codec that encrypts goes in the same place.
func dataConverter() converter.DataConverter {
	return converter.NewCodecDataConverter(converter.GetDefaultDataConverter(), converter.NewZlibCodec(converter.ZlibCodecOptions{AlwaysEncode: true}))
}
