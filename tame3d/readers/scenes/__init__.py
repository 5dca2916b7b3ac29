"""Readers of scenes: object tables, RoomPlan exports, point clouds and ScanNet scans."""
