package gce

import (
	"context"
	"errors"

	pb "cloud.google.com/go/compute/apiv1beta/computepb"
	"google.golang.org/api/iterator"

	"github.com/migd/migd/internal/plan"
	"github.com/migd/migd/internal/spec"
)

// get reads one resource. A 404 gives nil, which may also mean that the project cannot be seen.
func (c *Client) get(ctx context.Context, ref spec.Ref) (resource, error) {
	var live resource
	var err error
	project, location, name := ref.Project, ref.Location(), ref.Name
	switch {
	case ref.Collection == spec.HealthChecks:
		live, err = c.healthChecks.Get(ctx, &pb.GetHealthCheckRequest{Project: project, HealthCheck: name}, noRetry)
	case ref.Collection == spec.Autoscalers && ref.Regional():
		live, err = c.regionalAutoscalers.Get(ctx, &pb.GetRegionAutoscalerRequest{Project: project, Region: location, Autoscaler: name}, noRetry)
	case ref.Collection == spec.Autoscalers:
		live, err = c.zonalAutoscalers.Get(ctx, &pb.GetAutoscalerRequest{Project: project, Zone: location, Autoscaler: name}, noRetry)
	case ref.Regional():
		live, err = c.regionalManagers.Get(ctx, &pb.GetRegionInstanceGroupManagerRequest{Project: project, Region: location, InstanceGroupManager: name}, noRetry)
	default:
		live, err = c.zonalManagers.Get(ctx, &pb.GetInstanceGroupManagerRequest{Project: project, Zone: location, InstanceGroupManager: name}, noRetry)
	}
	switch err = classify(err); {
	case IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return live, nil
}

// confirmAbsent looks a name up in a list. Unlike a get, that tells a missing resource from a missing project.
func (c *Client) confirmAbsent(ctx context.Context, ref spec.Ref) (resource, error) {
	project, location, filter := ref.Project, ref.Location(), new("name = "+ref.Name)
	switch {
	case ref.Collection == spec.HealthChecks:
		return first(ctx, c.healthChecks.List(ctx, &pb.ListHealthChecksRequest{Project: project, Filter: filter}))
	case ref.Collection == spec.Autoscalers && ref.Regional():
		return first(ctx, c.regionalAutoscalers.List(ctx, &pb.ListRegionAutoscalersRequest{Project: project, Region: location, Filter: filter}))
	case ref.Collection == spec.Autoscalers:
		return first(ctx, c.zonalAutoscalers.List(ctx, &pb.ListAutoscalersRequest{Project: project, Zone: location, Filter: filter}))
	case ref.Regional():
		return first(ctx, c.regionalManagers.List(ctx, &pb.ListRegionInstanceGroupManagersRequest{Project: project, Region: location, Filter: filter}))
	default:
		return first(ctx, c.zonalManagers.List(ctx, &pb.ListInstanceGroupManagersRequest{Project: project, Zone: location, Filter: filter}))
	}
}

func (c *Client) instances(ctx context.Context, manager spec.Ref) ([]plan.Instance, error) {
	project, location, name := manager.Project, manager.Location(), manager.Name
	if manager.Regional() {
		request := &pb.ListManagedInstancesRegionInstanceGroupManagersRequest{Project: project, Region: location, InstanceGroupManager: name}
		return collect(ctx, c.regionalManagers.ListManagedInstances(ctx, request), decodeInstance)
	}
	request := &pb.ListManagedInstancesInstanceGroupManagersRequest{Project: project, Zone: location, InstanceGroupManager: name}
	return collect(ctx, c.zonalManagers.ListManagedInstances(ctx, request), decodeInstance)
}

func (c *Client) instanceConfigs(ctx context.Context, manager spec.Ref) (map[string]plan.InstanceConfig, error) {
	project, location, name := manager.Project, manager.Location(), manager.Name
	var pages pager[*pb.PerInstanceConfig]
	if manager.Regional() {
		pages = c.regionalManagers.ListPerInstanceConfigs(ctx, &pb.ListPerInstanceConfigsRegionInstanceGroupManagersRequest{Project: project, Region: location, InstanceGroupManager: name})
	} else {
		pages = c.zonalManagers.ListPerInstanceConfigs(ctx, &pb.ListPerInstanceConfigsInstanceGroupManagersRequest{Project: project, Zone: location, InstanceGroupManager: name})
	}
	listed, err := collect(ctx, pages, unchanged)
	configs := map[string]plan.InstanceConfig{}
	for _, config := range listed {
		configs[config.GetName()] = decodeConfig(config)
	}
	return configs, err
}

type pager[T any] interface {
	Next() (T, error)
}

func unchanged[T any](item T) T { return item }

// each reads every page. Google's iterators ignore the context, so they run aside, where a hung request ends by the
// client's timeout and holds up nobody. After an error, visit may still be running.
func each[T any](ctx context.Context, pages pager[T], visit func(T)) error {
	done := make(chan error, 1)
	go func() {
		for ctx.Err() == nil {
			item, err := pages.Next()
			if err != nil {
				done <- err
				return
			}
			visit(item)
		}
	}()
	select {
	case <-ctx.Done():
		return classify(ctx.Err())
	case err := <-done:
		if errors.Is(err, iterator.Done) {
			return nil
		}
		return classify(err)
	}
}

func collect[T, U any](ctx context.Context, pages pager[T], convert func(T) U) ([]U, error) {
	var items []U
	if err := each(ctx, pages, func(item T) { items = append(items, convert(item)) }); err != nil {
		return nil, err
	}
	return items, nil
}

func first[T resource](ctx context.Context, pages pager[T]) (resource, error) {
	items, err := collect(ctx, pages, unchanged)
	if len(items) == 0 {
		return nil, err
	}
	return items[0], nil
}
