package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	sdklog "go.temporal.io/sdk/log"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/persistence"
	"go.temporal.io/server/common/persistence/serialization"
	"go.temporal.io/server/common/persistence/sql"
	"go.temporal.io/server/common/persistence/sql/sqlplugin"
	"go.temporal.io/server/common/primitives/timestamp"
	"go.temporal.io/server/common/resolver"
	"go.temporal.io/server/common/searchattribute/sadefs"
	sqliteschema "go.temporal.io/server/schema/sqlite"
)

const (
	namespace = client.DefaultNamespace
	// Ended runs are kept for long, because receipts and checkpoints are read from them.
	retentionDays = 3650

	readyTimeout = 30 * time.Second
	readyRetry   = 10 * time.Millisecond
)

func (s store) createNamespace() error {
	ns, err := sqliteschema.NewNamespaceConfig(clusterName, namespace, false, nil)
	if err != nil {
		return err
	}
	ns.Detail.Config.Retention = timestamp.DurationFromDays(retentionDays)
	return sqliteschema.CreateNamespaces(s.sql, ns)
}

// addSearchAttributes edits the namespace before the server starts. Through the
// API, new attributes are unusable until the server's caches refresh.
func (s store) addSearchAttributes(ctx context.Context, names []string) error {
	db, err := sql.NewSQLDB(sqlplugin.DbKindUnknown, s.sql, resolver.NewNoopResolver(), log.NewNoopLogger(), metrics.NoopMetricsHandler)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	rows, err := db.SelectFromNamespace(ctx, sqlplugin.NamespaceFilter{Name: new(namespace)})
	if err != nil {
		return err
	}
	row, serializer := rows[0], serialization.NewSerializer()
	detail, err := serializer.NamespaceDetailFromBlob(persistence.NewDataBlob(row.Data, row.DataEncoding))
	if err != nil {
		return err
	}
	before := detail.Config.CustomSearchAttributeAliases
	after, err := assignKeywordColumns(before, names)
	if err != nil || maps.Equal(before, after) {
		return err
	}
	detail.Config.CustomSearchAttributeAliases = after
	blob, err := serializer.NamespaceDetailToBlob(detail)
	if err != nil {
		return err
	}
	row.Data, row.DataEncoding = blob.Data, blob.EncodingType.String()
	_, err = db.UpdateNamespace(ctx, &row)
	return err
}

// assignKeywordColumns extends a map from column to attribute name.
func assignKeywordColumns(existing map[string]string, names []string) (map[string]string, error) {
	var keywords []string
	for column, kind := range sadefs.GetDBIndexSearchAttributes(nil).CustomSearchAttributes {
		if kind == enumspb.INDEXED_VALUE_TYPE_KEYWORD {
			keywords = append(keywords, column)
		}
	}
	slices.Sort(keywords)
	aliases := map[string]string{}
	maps.Copy(aliases, existing)
	for _, name := range names {
		if name == "" || sadefs.IsReserved(name) {
			return nil, fmt.Errorf("search attribute %q: the name is empty or reserved by Temporal", name)
		}
		if slices.ContainsFunc(keywords, func(column string) bool { return aliases[column] == name }) {
			continue
		}
		if slices.Contains(slices.Collect(maps.Values(aliases)), name) {
			return nil, fmt.Errorf("search attribute %q: already registered with a type other than Keyword", name)
		}
		free := slices.IndexFunc(keywords, func(column string) bool { return aliases[column] == "" })
		if free < 0 {
			return nil, fmt.Errorf("search attribute %q: a namespace holds at most %d Keyword attributes", name, len(keywords))
		}
		aliases[keywords[free]] = name
	}
	return aliases, nil
}

func lazyClient(address string) (client.Client, error) {
	return client.NewLazyClient(client.Options{
		HostPort: address,
		Logger:   sdklog.NewStructuredLogger(slog.New(slog.DiscardHandler)),
	})
}

// awaitNamespace waits until a question about a workflow is answered. Even "not found" has passed
// through the frontend, the namespace and the history shard.
func awaitNamespace(ctx context.Context, address string) error {
	c, err := lazyClient(address)
	if err != nil {
		return err
	}
	defer c.Close()
	return untilReady(ctx, func(ctx context.Context) error {
		_, err := c.DescribeWorkflowExecution(ctx, "pollkeeper-engine-probe", "")
		if errors.As(err, new(*serviceerror.NotFound)) {
			return nil
		}
		return err
	})
}

func untilReady(ctx context.Context, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	for {
		err := check(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-time.After(readyRetry):
		case <-ctx.Done():
			return fmt.Errorf("%w (last answer: %w)", ctx.Err(), err)
		}
	}
}
